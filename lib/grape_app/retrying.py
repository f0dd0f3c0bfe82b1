"""Plays a batch again when its simulator broke off. Workers do the same through the job table."""

from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from grape_vla.errors import Broken

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_TRIES = 3


def retried(play: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Each try starts from a reset, so no motion is taken up again midway."""

    @wraps(play)
    def tries(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        for _ in range(_TRIES - 1):
            with suppress(Broken):
                return play(*arguments, **options)
        return play(*arguments, **options)

    return tries
