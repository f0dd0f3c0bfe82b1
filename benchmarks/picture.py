"""Makes the README's picture from a run's video: python benchmarks/picture.py VIDEO docs/before-after.gif"""

import sys

import av


def main(video: str, picture: str) -> None:
    with av.open(video) as container:
        frames = [frame.to_image().quantize(48) for frame in container.decode(video=0)][::2]  # type: ignore[no-untyped-call]
    frames[0].save(picture, save_all=True, append_images=frames[1:], duration=100, loop=0, optimize=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
