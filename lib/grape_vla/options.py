"""Choices and defaults that `grape --help` shows. To keep that quick, this imports nothing of weight."""

from typing import Literal

Method = Literal["tpo", "paper", "step-dpo", "bc", "rloo"]
LossName = Method | Literal["settling"]
Convention = Literal["plain", "libero", "bridge"]
Precision = Literal["auto", "bfloat16", "float16", "float32"]

GROUP_SIZE, EPISODES = 6, 400
ITERATIONS, ITERATIONS_WITH_MANY_TASKS, ITERATIONS_WITH_A_LIMIT_TOO = 10, 12, 20
GROUPS, GROUPS_WITH_MANY_TASKS = 24, 10
