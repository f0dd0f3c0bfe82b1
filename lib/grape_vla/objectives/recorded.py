"""What stands in for `completion` on recordings that lack its keypoints."""

from collections.abc import Iterable

from grape_vla.objectives.objective import Objective, Stage


def by_video(names: Iterable[str]) -> Objective:
    stages = tuple(Stage(name=name, until="seen()") for name in names)
    return Objective(name="completion-by-video", prompt="Get as far as you can.", stages=stages)


BY_OUTCOME = Objective(name="completion-by-outcome", prompt="Finish the task.", stages=(Stage(name="task"),))
BY_VIDEO = by_video(("reach", "carry", "release"))
STAND_INS = {each.name: each for each in (BY_OUTCOME, BY_VIDEO)}
