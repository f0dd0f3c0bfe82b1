"""Large policies, computed by a vLLM server. Written against the source of vLLM 0.33.0."""
