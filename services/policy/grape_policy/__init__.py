"""The policy service: actions and log-probabilities of any stored version."""
