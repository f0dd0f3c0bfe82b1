from made_up import weights


def pairs_of(platform, run, **query):
    return platform.ask("GET", f"/runs/{run['id']}/pairs", limit=1000, **query)["items"]


def label(platform, kind, **fields):
    return platform.ask("POST", "/labels", {"kind": kind, **fields})


def trained(platform, run):
    platform.ask("POST", f"/runs/{run['id']}/resume")
    return platform.settled(run["id"])["iterations"][0]


def test_a_review_that_changes_nothing_trains_as_no_review_does(platform, paused, finished):
    assert paused["progress"]["phase"] == "train"
    before = pairs_of(platform, paused)
    swap = label(platform, "pair", chosen=before[0]["rejected"], rejected=before[0]["chosen"])
    assert pairs_of(platform, paused) != before
    platform.ask("DELETE", f"/labels/{swap['id']}")
    assert pairs_of(platform, paused) == before
    ours, theirs = trained(platform, paused)["candidate"], finished["iterations"][0]["candidate"]
    assert weights(platform.store, ours) == weights(platform.store, theirs)


def test_swapping_every_pair_teaches_the_opposite(platform, paused, finished):
    discarded, *swapped = pairs_of(platform, paused)
    label(platform, "pair", chosen=discarded["chosen"], rejected=discarded["rejected"], discard=True)
    for pair in swapped:
        assert label(platform, "pair", chosen=pair["rejected"], rejected=pair["chosen"])["reaches_training"]
    assert all(pair.margin < 0 for pair in platform.store.pairs(paused["id"], 1))
    entry, usual = trained(platform, paused), finished["iterations"][0]
    assert entry["pairs"] == len(swapped) == usual["pairs"] - 1
    assert usual["measure"]["value"] > 0 > entry["measure"]["value"]

    frozen = pairs_of(platform, paused)
    assert not label(platform, "pair", chosen=swapped[0]["chosen"], rejected=swapped[0]["rejected"])[
        "reaches_training"
    ]
    assert pairs_of(platform, paused) == frozen
    assert platform.ask("GET", f"/runs/{paused['id']}/labels")["total"] == len(frozen)


def test_an_outcome_outranks_the_measurement(platform, paused):
    path = f"/runs/{paused['id']}/trajectories"
    best, failures = (
        platform.ask("GET", path, sort="-reward")["items"][0],
        platform.ask("GET", path, success=False),
    )
    label(platform, "outcome", trajectory=best["id"], success=False)
    now = platform.ask("GET", f"/trajectories/{best['id']}")
    assert (now["success"], now["measured_success"]) == (False, True)
    assert now["reward"] < best["reward"] - 1
    assert platform.ask("GET", path, success=False)["total"] == failures["total"] + 1
    (ranked,) = (step for step in platform.store.steps(paused["id"]) if step.kind == "rank")
    assert best["id"] not in ranked.result["anchors"]
    rescored = platform.ask(
        "POST", f"/runs/{paused['id']}/rescore", {"objective": paused["objective_version"]}
    )
    assert all(each["reward"] == each["stored_reward"] for each in rescored["items"])


def test_a_boundary_moves_the_stages_and_bad_labels_are_refused(platform):
    stages = [{"name": "leave", "until": "distance(rover, dock) < 1"}, {"name": "arrive"}]
    request = platform.rover(review=True, objective={"prompt": "Go.", "stages": stages})
    run = platform.settled(platform.ask("POST", "/runs", request)["id"])
    first, *_, last = platform.ask("GET", f"/runs/{run['id']}/trajectories", success=True)["items"]
    label(platform, "boundary", trajectory=first["id"], stage="leave", end=1)
    moved = platform.ask("GET", f"/trajectories/{first['id']}")["stages"]
    assert first["stages"][0]["end"] > moved[0]["end"] == moved[1]["start"] == 1

    boundary = {"kind": "boundary", "trajectory": first["id"], "stage": "leave", "end": 1}
    for body, cause in [
        (boundary | {"end": 99}, "can end from step 0"),
        (boundary | {"stage": "arrive"}, "Label the outcome"),
        (boundary | {"stage": "leaf"}, "Did you mean 'leave'"),
        ({"kind": "pair", "chosen": first["id"], "rejected": last["id"]}, "one group"),
        ({"kind": "pair", "chosen": first["id"], "rejected": first["id"]}, "one group"),
    ]:
        assert cause in platform.api.post("/labels", json=body).json()["error"]["message"]
