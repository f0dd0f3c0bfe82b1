"""The recipes, against fakes that have the shapes of LIBERO's and SimplerEnv's own interfaces."""

import runpy
import sys
from pathlib import Path
from types import SimpleNamespace as Fake

import numpy as np
import pytest

from grape_app.joined import joined_suite
from grape_app.web.simulators import Declaration, Report
from grape_client.stage import Stage
from grape_vla.objectives import load_objective, make_plans

EXAMPLES = Path(__file__).parents[2] / "examples"
IMAGE = np.random.default_rng(0).integers(0, 255, (256, 256, 3), np.uint8)


def played(recipe, suite, split, action):
    """The report after a reset and a step, as the relay reads it."""
    declared = joined_suite(Declaration(**suite.declaration()))
    make_plans(load_objective(EXAMPLES / "put_on.yaml"), declared.keypoints, declared.keypoints)
    stage = Stage(suite, recipe["LIMITS"])
    stage.obey({"kind": "reset", "task": suite.tasks[0].name, "split": split, "seed": 53})
    report = Report(**stage.obey({"kind": "step", "action": action})["report"])
    stage.close()
    assert [image.rgb for image in report.images.values()] == [IMAGE.tobytes()]
    return report


@pytest.mark.parametrize(
    ("goal", "split", "places", "contacts"),
    [
        ([["close", "drawer"], ["on", "bowl", "plate"]], "official", (1, 2), [("gripper", "object")]),
        ([["open", "drawer"]], "in-domain", (3, 3), []),
    ],
)
def test_libero(monkeypatch, goal, split, places, contacts):
    calls = []

    class OffScreenRenderEnv:
        def __init__(self, **options):
            assert options == {"bddl_file_name": "0.bddl", "camera_heights": 256, "camera_widths": 256}
            states = {
                name: Fake(get_geom_state=lambda x=x: {"pos": np.array([x, 0, 0.9])})
                for x, name in enumerate(("bowl", "plate", "drawer"), 1)
            }
            self.env = Fake(
                parsed_problem={"goal_state": goal},
                object_states_dict=states,
                object_sites_dict={"drawer": None},
                robots=[Fake(gripper="the gripper")],
                get_object={"bowl": "the bowl"}.__getitem__,
                check_contact=lambda *pair: pair == ("the gripper", "the bowl"),
            )
            self.seed, self.reset = calls.append, lambda: calls.append("reset")
            self.set_init_state, self.close = calls.append, lambda: calls.append("close")

        def step(self, action):
            calls.append(action)
            seen = {"agentview_image": IMAGE, "robot0_gripper_qpos": np.array([0.02, -0.02])}
            seen |= {"robot0_eef_pos": np.array([0, 0, 1.0]), "robot0_eef_quat": np.array([0.8, 0, 0, 0.6])}
            return seen, 0.0, np.bool_(action[6] > 0), {}

    tasks = Fake(
        tasks=[Fake(name="put_the_bowl_on_the_plate", language="put the bowl on the plate")],
        get_task_bddl_file_path="{}.bddl".format,
        get_task_init_states=lambda index: [f"state {each}" for each in range(50)],
    )
    benchmark = Fake(get_benchmark_dict=lambda: {"libero_goal": lambda: tasks})
    monkeypatch.setitem(sys.modules, "libero.libero", Fake(benchmark=benchmark))
    monkeypatch.setitem(sys.modules, "libero.libero.envs", Fake(OffScreenRenderEnv=OffScreenRenderEnv))
    recipe, action = runpy.run_path(EXAMPLES / "join_libero.py"), [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 1]
    report = played(recipe, recipe["make_suite"]("libero_goal"), split, action)
    fixed = ["state 3"] * (split == "official")
    assert calls == [53, "reset", *fixed, *[[0, 0, 0, 0, 0, 0, -1]] * 10, action, "close"]
    assert report.keypoints["gripper"] == [0, 0, 1, 0.6, 0.8, 0, 0]
    assert (report.keypoints["object"][0], report.keypoints["goal"][0]) == places
    assert (report.success, report.over, report.opening, report.contacts) == (True, True, 0.5, contacts)


@pytest.mark.parametrize(("opening", "gripper"), [(0.6, 1), (0.4, -1)])
def test_simpler_env(monkeypatch, opening, gripper):
    calls, seen = [], {"image": {"3rd_view_camera": {"rgb": IMAGE}}}
    hand, source, target = (Fake(p=np.float32([x, 0, 1]), q=np.float32([1, 0, 0, 0])) for x in range(3))
    world = Fake(
        tcp=Fake(pose=hand),
        source_obj_pose=source,
        target_obj_pose=target,
        episode_source_obj="spoon",
        agent=Fake(get_gripper_closedness=lambda: 0.25, check_contact_fingers={"spoon": (False, True)}.get),
        get_language_instruction=lambda: "put the spoon on the towel",
    )
    env = Fake(
        unwrapped=world,
        reset=lambda seed: calls.append(seed) or (seen, {"episode_id": 5}),
        step=lambda action: calls.append(action) or (seen, 0.0, False, True, {"success": False}),
        close=lambda: None,
    )
    monkeypatch.setitem(sys.modules, "simpler_env", Fake(make={"widowx_spoon_on_towel": env}.__getitem__))
    recipe = runpy.run_path(EXAMPLES / "join_simpler.py")
    report = played(recipe, recipe["make_suite"](), "in-domain", [0.01, 0.02, 0.03, 0.1, 0.2, 0.3, opening])
    # The turn is that of transforms3d's `euler2axangle(0.1, 0.2, 0.3)`, which SimplerEnv's own policies use.
    assert calls[1] == pytest.approx([0.01, 0.02, 0.03, 0.068925, 0.213226, 0.288749, gripper], abs=1e-6)
    assert calls[0] == 53
    assert [report.keypoints[name][0] for name in ("gripper", "object", "goal")] == [0, 1, 2]
    assert (report.success, report.over, report.opening) == (False, True, 0.75)
    assert report.contacts == [("gripper", "object")]
