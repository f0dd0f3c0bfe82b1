"""The pretrained models that write objectives and read frames."""
