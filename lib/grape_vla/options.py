"""Choices and defaults that `grape --help` shows. To keep that quick, this imports nothing of weight."""

from typing import Literal

Convention = Literal["plain", "libero", "bridge"]
Precision = Literal["auto", "bfloat16", "float16", "float32"]

ITERATIONS, GROUP_SIZE, EPISODES = 10, 6, 400
GROUPS, GROUPS_WITH_MANY_TASKS = 24, 12
