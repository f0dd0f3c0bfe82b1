"""Large policies that act by tokens: OpenVLA, and any image-text model of transformers."""
