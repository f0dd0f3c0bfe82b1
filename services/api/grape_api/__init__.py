"""The REST API. It never loads a model."""
