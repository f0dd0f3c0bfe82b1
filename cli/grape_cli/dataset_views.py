"""Datasets as tables and sentences."""

from typing import Any

from grape_cli.console import err, say, table

Json = dict[str, Any]

_OUTCOMES = {True: "success", False: "failure", None: "unknown"}
_SHOWN = 10


def _warn(result: Json) -> None:
    for warning in result["warnings"]:
        say(f"Warning: {warning}", err)


def _episodes(episodes: list[Json]) -> None:
    rows = (
        (e["episode_index"], e["frames"], _OUTCOMES[e["success"]], e["group"], e["instruction"], e["file"])
        for e in episodes
    )
    table(["Episode", "Frames", "Outcome", "Group", "Instruction", "File"], rows)


def _counts(dataset: Json) -> str:
    return (
        f"{dataset['total_episodes']:,}. Tasks: {dataset['tasks']:,}; groups: {dataset['groups']:,}. "
        f"Successes: {dataset['successes']:,}; failures: {dataset['failures']:,}; "
        f"unknown: {dataset['unknown']:,}"
    )


def summary(dataset: Json) -> None:
    from grape_vla.trajectory import ActionSpec

    layout, spec = dataset["layout"], dataset["layout"]["action_spec"]
    facts = {
        "Dataset": f"{dataset['name']} ({dataset['dataset']}, {dataset['format']})",
        "Episodes": _counts(dataset),
        "Frames": f"{dataset['total_frames']:,}"
        + (f", at {layout['fps']:g} a second" if layout["fps"] else ""),
        "Cameras": ", ".join(f"{name} ({w}×{h})" for name, (h, w) in dataset["cameras"].items()),
        "Known as": ", ".join(f"{name} = {own}" for name, own in layout["cameras"].items()) or None,
        "Action": " + ".join(layout["action"]),
        "Meaning": (str(ActionSpec(**spec)) if spec else "not stated") if layout["action"] else None,
        "Proprio": " + ".join(layout["proprio"]),
        "Keypoints": ", ".join(f"{name} = {column}" for name, column in layout["keypoints"].items()),
    }
    for name, fact in facts.items():
        if fact is not None:
            say(f"{name + ':':<11}{fact or 'none'}")


def imported(dataset: Json) -> None:
    _warn(dataset)
    _episodes(dataset["episodes"][:_SHOWN])
    if len(dataset["episodes"]) > _SHOWN:
        say(f"See them all with: grape datasets show {dataset['name']}")
    say("")
    summary(dataset)
    say(f"New episodes: {dataset['added']:,}")


def whole(dataset: Json) -> None:
    _warn(dataset)
    _episodes(dataset["episodes"])
    say("")
    summary(dataset)
    say(f"{'Columns:':<11}{', '.join(f'{name} ({n})' for name, n in dataset['columns'].items()) or 'none'}")


def labelled(dataset: Json) -> None:
    say(f"Changed: {dataset['changed']:,}. Episodes: {_counts(dataset)}")


def listing(datasets: list[Json]) -> None:
    if not datasets:
        say("No datasets yet. Add one with: grape import PATH")
        return
    keys = ("dataset", "name", "format", "total_episodes", "groups", "successes", "failures", "unknown")
    headers = ["Dataset", "Name", "Format", "Episodes", "Groups", "Successes", "Failures", "Unknown"]
    table(headers, ([each[key] for key in keys] for each in datasets))


def seen(result: Json) -> None:
    _warn(result)
    episodes = result["episodes"]
    rows = ([each["episode_index"], *each["stages"].values()] for each in episodes)
    how = "the VLM" if result["by"] == "vlm" else "motion"
    table(["Episode", *episodes[0]["stages"]], rows, f"Each stage's last frame, by {how}")
    if names := episodes[0]["keypoints"]:
        say(f"Tracked in {result['camera']}: {', '.join(names)}")
