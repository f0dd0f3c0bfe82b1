from grape_vla.loop import next_steps


def test_the_loop_samples_ranks_trains_and_gates_then_evaluates_once():
    done, phases = set(), []
    while waiting := next_steps(2, ["a", "b"], done):
        phases.append(" ".join(f"{step.kind}{step.iteration}{step.task}" for step in waiting))
        done.add(waiting[-1])
    assert phases == [
        *("rollout1a rollout1b", "rollout1a", "rank1", "train1", "gate1"),
        *("rollout2a rollout2b", "rollout2a", "rank2", "train2", "gate2"),
        "evaluate2",
    ]
