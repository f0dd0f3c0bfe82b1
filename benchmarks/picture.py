"""Makes the README's picture from a run's video: python benchmarks/picture.py VIDEO docs/before-after.gif"""

import sys

import av
import numpy as np
from PIL import Image


def main(video: str, picture: str) -> None:
    with av.open(video) as container:
        shots = [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)][::2]
    # One palette for all frames, so that colours don't flicker and what stands still compresses away.
    palette = Image.fromarray(np.concatenate(shots[::8])).quantize(96, Image.Quantize.FASTOCTREE)
    frames = [Image.fromarray(shot).quantize(palette=palette, dither=Image.Dither.NONE) for shot in shots]
    frames[0].save(picture, save_all=True, append_images=frames[1:], duration=100, loop=0, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
