"""The instructions and worked examples that each kind of question begins with."""

from functools import cache
from pathlib import Path

from grape_vla.documents import read_yaml
from grape_vla.models.chat import Lesson

LESSONS = ("wishes", "stages", "things", "meaning", "remarks")


@cache
def lesson(name: str) -> Lesson:
    content = read_yaml(Path(__file__).with_name("lessons") / f"{name}.yaml")
    examples = tuple((asked.strip(), answer) for asked, answer in content["examples"])
    return Lesson(name, content["instructions"].strip(), examples)
