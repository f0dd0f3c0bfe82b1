"""A listener for robot code that was written for OpenVLA's server or for openpi's."""
