"""From a model's answers to a plan. The model is scripted, to be right or wrong on purpose."""

from dataclasses import replace

import made_up
import numpy as np
import pytest
from fake_models import PICK_AND_PLACE, Scripted, picks, wish
from judge import judge
from motions import motion

from grape_vla.models.chat import ModelError
from grape_vla.objectives import make_plans
from grape_vla.scoring import score
from grape_vla.suites.suite import Task
from grape_vla.suites.tabletop import TABLETOP
from grape_vla.writing import vocabulary
from grape_vla.writing.scene import Scene
from grape_vla.writing.wishes import _WRITTEN, Refusal
from grape_vla.writing.writer import write_objective

LESS = ("under", "close", "not touch", "slowly", "smoothly", "low", "upright", "in place", "short", "quickly")


def motions(task, count=120):
    rng = np.random.default_rng(0)
    return [motion(rng, task, TABLETOP.keypoints[task]) for _ in range(count)]


MOTIONS = motions("pick-place")
SCENES = {
    task: Scene(TABLETOP.task(task), [m.trajectory for m in motions(task, 30)]) for task in TABLETOP.keypoints
}
FIVE = {
    "stages": [*PICK_AND_PLACE[:3], {"stage": "place", "until": "height(object) < 0.03"}, PICK_AND_PLACE[3]]
}


def write(answer, meaning=LESS, scenes=("pick-place",), prompt=None, **script):
    model = Scripted(**{"wishes": answer, "meaning": picks(*meaning), "stages": FIVE} | script)
    chosen = {each.task.name: each for each in (SCENES[s] if isinstance(s, str) else s for s in scenes)}
    tasks = [each.task for each in chosen.values()]
    return write_objective("mine", prompt or ". ".join(answer), tasks, chosen.get, model)


def plan_of(written, task="pick-place"):
    return make_plans(written.objective, TABLETOP.keypoints, [task])[task]


def verdict(written, expression, want, number=None, stages="always"):
    label = {"any_of": [expression], "want": want, "stages": [stages]} | (
        {"number": number} if number else {}
    )
    return judge(plan_of(written), written.accounts["pick-place"].readings, [label], MOTIONS)


@pytest.mark.parametrize(
    ("clause", "answer", "meaning", "label"),
    [
        (
            "keep 4 inches from the vase",
            wish("distance(gripper, vase)", "high"),
            ["over"],
            ("min(distance(gripper, obstacle))", "high", 0.1016),
        ),
        (
            "carry the puck slowly",
            wish("speed(puck)", "low", "carry"),
            LESS,
            ("mean(speed(object))", "low", None, ["carry"]),
        ),
        (
            "lift the block 15 cm",
            wish("height(block)", "high"),
            ["over"],
            ("max(height(object))", "high", 0.15, ["carry"]),
        ),
        ("be done in 2 s", wish("duration()", "low"), LESS, ("duration()", "low", 2)),
        ("move 1 m in all", wish("path_length(robot)", "low"), LESS, ("path_length(gripper)", "low", 1)),
        (
            "never hit the vase",
            wish("contact(vase, robot)", "never"),
            LESS,
            ("any(contact(obstacle))", "low"),
        ),
        ("hug the table", wish("distance(object, table)", "low"), LESS, ("max(height(object))", "low")),
        (
            "end 5 mm off the mat",
            wish("last(distance(object, mat))", "low"),
            LESS,
            ("last(horizontal_distance(object, goal))", "low", 0.005),
        ),
    ],
)
def test_a_wish_ranks_motions_as_it_says(clause, answer, meaning, label):
    assert verdict(write({clause: [answer]}, meaning), *label).right


def test_the_judge_tells_a_wrong_stage_number_measure_or_direction():
    written = write({"carry it under 30 cm/s": [wish("speed(object)", "low", "carry")]})
    assert verdict(written, "max(speed(object))", "low", 0.3, ["carry"]).right
    for label in (("low", 0.3, "always"), ("low", 0.4, ["carry"]), ("high", 0.3, ["carry"])):
        found = verdict(written, "max(speed(object))", *label)
        assert (found.right, found.inverted) == (False, label[0] == "high")
    assert not verdict(written, "max(height(object))", "low", None, ["carry"]).right


@pytest.mark.parametrize(("name", "wanted"), [(n, w) for n, (_, wants) in _WRITTEN.items() for w in wants])
def test_every_wish_passes_its_probe_and_fails_it_when_turned_round(name, wanted, monkeypatch):
    function, word = _WRITTEN[name][0], _WRITTEN[name][1][wanted]
    measure = vocabulary.MEASURES[function]
    things = ["vase"] if function == "displacement" else ["object", "vase"][: measure.things]
    call = f"{function}({', '.join(things)})"
    answer = {"mind the vase": [wish(f"last({call})" if name == "last" else call, wanted)]}
    monkeypatch.setattr("grape_vla.writing.writer.verify", lambda *_: None)
    assert write(answer).accounts["pick-place"].readings[0].expression
    monkeypatch.setitem(measure.wants, word, replace(measure.wants[word], low=not measure.wants[word].low))
    with pytest.raises(Refusal, match="made-up motion"):
        write(answer)


def test_the_words_around_a_number_outvote_one_wrong_reading_but_not_two():
    clause = "never go faster than 30 cm/s"
    for read, picked in (("high", "under"), ("low", "over")):
        written = write({clause: [wish("speed(robot)", read)]}, [picked])
        assert verdict(written, "max(speed(gripper))", "low", 0.3).right
    with pytest.raises(Refusal, match="isn't sure"):
        write({clause: [wish("speed(robot)", "high")]}, ["over"])


def test_an_inverted_cost_is_refused():
    with pytest.raises(
        Refusal, match="once as 'the gripper is close to the vase' and once as 'the gripper is far"
    ):
        write({"do not hit the vase": [wish("distance(robot, vase)", "low")]}, ["far"])


@pytest.mark.parametrize(
    ("answer", "script", "message"),
    [
        (
            {"go slowly": [wish("speed(robot)", "low")], "be polite": [wish("unmeasurable")]},
            {},
            "'be polite'.*can't be measured",
        ),
        (
            {"avoid the cat": [wish("distance(robot, cat)", "high")]},
            {},
            "the cat, which isn't in the scene.*the vase",
        ),
        (
            {
                "stay under 5 cm": [wish("height(object)", "low")],
                "stay over 9 cm": [wish("height(object)", "high")],
            },
            {},
            "contradict",
        ),
        (
            {"go slowly": [wish("speed(robot)", "low")], "be quick": [wish("duration()", "low")]},
            {},
            "contradict",
        ),
        ({"never touch the puck": [wish("contact(robot, puck)", "never")]}, {}, "goes against the task"),
        ({"stay under 0.3": [wish("speed(robot)", "low")]}, {}, "0.3 has no unit"),
        ({"stay under 3 cm": [wish("speed(robot)", "low")]}, {}, "nothing uses 3 cm"),
        ({"nice weather": [wish("remark")]}, {}, "asks for nothing"),
        ({"open the drawer": [wish("task")]}, {"remarks": {"it_is": "a further wish"}}, "more than the task"),
    ],
)
def test_what_cannot_be_done_is_refused_with_the_reason(answer, script, message):
    with pytest.raises(Refusal, match=message):
        write(answer, **script)


def test_every_clause_is_accounted_for_with_the_model_prompt_and_answer():
    answer = {"It is fragile": [wish("remark")], "avoid the vase": [wish("contact(robot, vase)", "never")]}
    written = write(answer, scenes=["pick-place", "place-red"])
    assert [each.text for each in plan_of(written).limits] == ["contact(obstacle)"]
    assert not plan_of(written, "place-red").limits
    account = written.accounts["place-red"]
    assert [each.english for each in account.readings] == [
        "no cost: it asks for nothing",
        "no cost: this task has no vase",
    ]
    first = account.exchanges[0]
    assert (first.model, first.prompt[-1]["content"]) == ("scripted", "It is fragile. avoid the vase")
    assert "contact(robot, vase)" in first.answer


def test_an_answer_that_leaves_a_clause_out_is_never_used():
    with pytest.raises(ModelError, match="'stay low' is a required property"):
        write({"go slowly": [wish("speed(robot)", "low")]}, prompt="go slowly, and stay low")


def test_a_colour_names_a_different_keypoint_in_each_task():
    written = write(
        {"keep the blue puck low": [wish("height(blue puck)", "low")]}, scenes=["place-red", "place-blue"]
    )
    found = [account.readings[0].expression for account in written.accounts.values()]
    assert found == ["max(height(distractor))", "max(height(object))"]


def test_a_stage_that_the_words_dont_name_is_not_believed():
    clauses = ["be smooth", "while carrying, go slowly", "stay level"]
    measures = ["acceleration(robot)", "speed(robot)", "tilt(object)"]
    written = write({c: [wish(m, "low", "carry")] for c, m in zip(clauses, measures, strict=True)})
    assert [len(each.stages) for each in written.accounts["pick-place"].readings] == [5, 1, 1]


def test_a_wish_that_was_taken_for_a_remark_is_sent_back():
    answers = [{"no wobbling": [each]} for each in (wish("remark"), wish("tilt(object)", "low"))]
    written = write(answers, prompt="no wobbling", remarks={"it_is": "a further wish"})
    assert verdict(written, "max(tilt(object))", "low").right
    insists = {"go slowly": [wish("speed(robot)", "low")], "no wobbling": [wish("remark")]}
    readings = write(insists, remarks={"it_is": "a further wish"}).accounts["pick-place"].readings
    assert "may ask for something" in readings[1].warning


def test_a_number_says_how_much_of_the_same_wish():
    written = write({clause: [wish("speed(robot)", "low")] for clause in ("go slowly", "stay under 0.3 m/s")})
    assert [each.cost.at_most for each in plan_of(written).stages[0].costs] == [0.3]
    assert len(written.objective.costs) == 1 and not any(stage.costs for stage in written.objective.stages)
    assert [each.clause for each in written.accounts["pick-place"].readings] == [
        "go slowly",
        "stay under 0.3 m/s",
    ]


def test_a_peak_need_be_reached_only_once():
    written = write({"reach a peak of 1 m/s": [wish("speed(robot)", "high")]}, ["over"])
    assert verdict(written, "max(speed(gripper))", "high", 1).right


def test_a_limit_near_a_thing_holds_only_there():
    clause = "stay under 0.2 m/s within 10 cm of the vase"
    (reading,) = write({clause: [wish("speed(robot)", "low", "near vase")]}).accounts["pick-place"].readings
    assert reading.expression == "max(speed(gripper) * (distance(gripper, obstacle) < 0.1))"


def steady(steps=(40,) * 5, **changes):
    return Scene(TABLETOP.task("pick-place"), [made_up.pick_place(steps=each, **changes) for each in steps])


def test_with_no_number_the_threshold_is_half_of_the_median_attempts():
    written = write({"be quick": [wish("duration()", "low")]}, scenes=[steady([20, 30, 40, 50, 60])])
    (reading,) = written.accounts["pick-place"].readings
    assert (reading.threshold_from, reading.typical, reading.warning) == ("rollouts", 2.0, None)
    assert plan_of(written).stages[-1].costs[0].cost.at_most == 1.0
    with pytest.raises(Refusal, match="Give a number"):
        write({"be quick": [wish("duration()", "low")]}, scenes=[steady(stop=0.5)])


@pytest.mark.parametrize(
    ("clause", "warning"), [("be done in 9 s", "constant"), ("be done in 1 s", "saturated")]
)
def test_a_cost_that_ranks_no_real_attempts_is_flagged(clause, warning):
    written = write({clause: [wish("duration()", "low")]}, scenes=[steady()])
    assert warning in written.accounts["pick-place"].readings[0].warning


def test_stages_that_successes_never_finish_are_sent_back():
    wrong = {"stages": [{"stage": "reach", "until": "height(object) > 0.9"}, PICK_AND_PLACE[3]]}
    answer = {"be quick": [wish("duration()", "low")]}
    written = write(answer, scenes=[steady()], stages=[wrong, FIVE])
    assert "never comes true in 5 of 5" in written.accounts["pick-place"].exchanges[1].fault
    with pytest.raises(ModelError, match="wrote no stages that fit"):
        write(answer, scenes=[steady()], stages=wrong)


def test_a_repeated_grasp_stays_in_its_carry_and_an_unreached_stage_is_empty():
    plan = plan_of(write({"be quick": [wish("duration()", "low")]}, scenes=[steady()]))
    clean, fumbled = made_up.pick_place(), made_up.pick_place()
    fumbled.tracks.contacts["gripper", "object"][15:18] = False
    fumbled.tracks.opening[15:18] = 1
    assert score(fumbled, plan).stages == score(clean, plan).stages
    stages = score(made_up.pick_place(stop=0.5), plan).stages
    assert [(each.finished, each.start == each.end) for each in stages[2:]] == [
        (False, False),
        *[(False, True)] * 2,
    ]


def test_with_two_objects_in_turn_a_wish_holds_for_the_one_that_it_names():
    rows = np.arange(13)

    def along(*knots):
        return np.column_stack([np.interp(rows, *zip(*knots, strict=True)), 0 * rows, 0 * rows])

    made = made_up.tracks(
        arm=along((0, 0.5), (2, 0.3), (5, 0), (8, -0.3), (11, 0)),
        fork=along((2, 0.3), (5, 0)),
        spoon=along((8, -0.3), (11, 0)),
        tray=(0, 0, 0),
    )
    task = Task("lay", "put the fork on the tray, then the spoon", None, tuple(made.positions), 20)
    scene = Scene(task, [made_up.trajectory(made, success=True)] * 5)
    stages = [
        {"stage": kind, "until": f"distance({a}, {b}) < 0.04"}
        for thing in ("fork", "spoon")
        for kind, a, b in (("reach", "arm", thing), ("carry", thing, "tray"))
    ]
    answer = {"carry the spoon slowly": [wish("speed(spoon)", "low", "carry")]}
    objective = write(answer, scenes=[scene], stages={"stages": stages}).objective
    scored = score(scene.rollouts[0], make_plans(objective, {"lay": task.keypoints}, ["lay"])["lay"])
    assert [(each.name, each.end, each.cost > 0) for each in scored.stages] == [
        ("reach", 2, False),
        ("carry", 5, False),
        ("reach 2", 8, False),
        ("carry 2", 12, True),
    ]
