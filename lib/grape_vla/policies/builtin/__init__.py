"""The built-in VLA: small enough to train on a laptop."""
