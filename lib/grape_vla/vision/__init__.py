"""Keypoints and stages from pixels, for where no simulator reports them."""
