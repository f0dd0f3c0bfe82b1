"""One module for each resource. Routes are thin: the work is in `grape_app`."""
