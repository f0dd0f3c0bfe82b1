import pytest

from grape_vla.errors import GrapeError
from grape_vla.objectives import load_objective, make_plans, objective_files
from grape_vla.suites.tabletop import TABLETOP

SLOW = "prompt: Doucement, s'il vous plaît\ncosts:\n  - expression: max(speed(gripper))\n    at_most: 0.3\n"


def plans(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text, encoding="utf-8")
    return make_plans(load_objective(tmp_path / "mine.yaml"), TABLETOP.keypoints, TABLETOP.keypoints)


def test_safety_guards_the_obstacle_where_there_is_one():
    made = make_plans(load_objective("safety"), TABLETOP.keypoints, TABLETOP.keypoints)
    assert [task for task, plan in made.items() if plan.limits] == ["pick-place", "slide"]


def test_an_objective_with_no_stages_takes_those_of_completion(tmp_path):
    stages = plans(tmp_path, SLOW)["slide"].stages
    assert [stage.name for stage in stages] == [stage.name for stage in load_objective("completion").stages]
    assert all(stage.costs[-1].expression.text == "max(speed(gripper))" for stage in stages)


@pytest.mark.parametrize(
    "saved",
    [
        SLOW.replace("\n", "\r\n").encode(),
        SLOW.encode("utf-8-sig"),
        SLOW.encode("utf-16"),
        ("\n# a note\n" + SLOW.replace("\n", "  \n\n")).encode(),
        SLOW.replace("0.3", "3e-1").encode(),
    ],
)
def test_files_as_editors_save_them_are_the_same_version(tmp_path, saved):
    path = tmp_path / "slow.yaml"
    path.write_bytes(SLOW.encode())
    clean = load_objective(path).version
    path.write_bytes(saved)
    assert load_objective(path).version == clean
    path.write_bytes(SLOW.replace("0.3", "0.4").encode())
    assert load_objective(path).version != clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SLOW.replace("    at_most: 0.3\n", ""), "which way is good"),
        (SLOW.replace("at_most", "at_mots"), "at_mots: unknown key"),
        (SLOW.replace("0.3", "0,3"), "at_most: Input should be a valid number"),
        (SLOW.replace("0.3", ".nan"), "finite"),
        (SLOW + "    tasks: [slid]\n", "Did you mean 'slide'"),
        (SLOW + "    if_present: obstcle\n", "Did you mean 'obstacle'"),
        (SLOW + "    if_present: obstacle\n    tasks: [place-red]\n", "no task fits"),
        (
            "prompt: a\nstages: [{name: a, tasks: [slide], costs: "
            "[{expression: duration(), at_most: 1, tasks: [place-red]}]}]",
            "no task fits",
        ),
        ("prompt: Never touch the vase.", "a prompt alone"),
        (SLOW + "    name: square grasp\n", "two costs in the stage 'grasp'"),
        (SLOW + "limits: [contact(object)]\n", "limits > #1: should be `key: value` lines.*never"),
        (SLOW + "stages: [{name: a, untl: b}]\n", "untl: unknown key; the keys here are .*until, costs$"),
        (SLOW.replace("gripper", "obstacle"), "'place-red'(.|\n)*if_present"),
        (SLOW + "costs: []\n", "line 5.*`costs` is given twice"),
        (SLOW + "weights: {success: 0.1}\n", "failure could outrank"),
        (SLOW + "stages: [{name: a}, {name: b}]\n", "'a' needs `until`"),
        (SLOW + "\tlimits: []\n", "line 5"),
        (SLOW + "1: 2\n", "not valid"),
        ("a: &a [1, 1]\nb: [*a, *a]\n", "aliases"),
        ("prompt: !!python/object/apply:os.getcwd []\n", "not valid YAML"),
        ("- a list\n", "key: value"),
        pytest.param("prompt: " + "[" * 5000, "nested more than", id="deep"),
        pytest.param("#" * 300_000, "larger than", id="large"),
    ],
)
def test_a_bad_objective_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(GrapeError, match=message):
        plans(tmp_path, text)


def test_the_users_folder_adds_names_and_cannot_shadow_one(tmp_path):
    (tmp_path / "slow.YML").write_text(SLOW, encoding="utf-8")
    assert load_objective("slow", tmp_path).costs[0].at_most == 0.3
    (tmp_path / "safety.yaml").write_text(SLOW, encoding="utf-8")
    with pytest.raises(GrapeError, match="Two objectives"):
        objective_files(tmp_path)
