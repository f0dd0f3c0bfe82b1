"""The scorer service: plans and scores over HTTP."""
