"""OpenVLA, under the official tensor names."""
