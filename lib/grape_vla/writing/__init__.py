"""From a sentence to an objective. `writer.py` reads top to bottom as the steps."""
