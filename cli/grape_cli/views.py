"""Reports as tables and sentences."""

from typing import Any

from grape_cli.console import out, say, table

Json = dict[str, Any]

_LABELS = {
    "success_rate": "Success",
    "collision_rate": "Collisions",
    "clean_success_rate": "Clean success",
    "mean_steps": "Steps",
    "mean_success_steps": "Steps when solved",
}


def percent(rate: float | None) -> str | None:
    return None if rate is None else f"{rate:.1%}"


def success(metrics: Json | None) -> str | None:
    return percent(metrics["success_rate"]) if metrics else None


def freed(result: Json) -> None:
    say(f"Deleted {result['blobs']:,} blobs, {result['bytes'] / 1e6:.1f} MB.")
    if kept := result.get("kept_policies"):
        say(f"Still in use, and kept: {', '.join(kept)}")


def _figure(name: str, value: float | None, interval: Json, signed: bool = False) -> str | None:
    if value is None:
        return None
    scale, unit = (100, " pts" if signed else "%") if name.endswith("_rate") else (1, "")
    form = "+.1f" if signed else ".1f"
    text = f"{scale * value:{form}}{unit}"
    if interval["low"] is None:
        return text
    return f"{text} ({scale * interval['low']:{form}}, {scale * interval['high']:{form}})"


def _cell(metrics: Json, name: str) -> str | None:
    return _figure(name, metrics[name], metrics["intervals"][name])


def _lines(metrics: Json) -> list[tuple[str, str, str | None]]:
    """Each table row's label, metric and task."""
    overall = [(label, name, None) for name, label in _LABELS.items()]
    return [overall[0], *((f"  {task}", "success_rate", task) for task in metrics["tasks"]), *overall[1:]]


def comparison(before: Json, after: Json, changes: Json, titles: tuple[str, str]) -> None:
    rows = []
    for label, name, task in _lines(after):
        change = (changes["task_differences"][task] if task else changes["difference"])[name]
        cells = [_cell(side["tasks"][task] if task else side, name) for side in (before, after)]
        rows.append([label, *cells, _figure(name, change["value"], change, signed=True)])
    table(["", *titles, "Change"], rows, f"{after['episodes']} paired episodes, with 95% intervals")


def evaluation(result: Json) -> None:
    if "against" in result:
        comparison(result["against"], result, result, ("Against", "Policy"))
        return
    rows = [
        (label, _cell(result["tasks"][task] if task else result, name))
        for label, name, task in _lines(result)
    ]
    table(["", result["policy"]], rows, f"{result['episodes']} episodes, with 95% intervals")


def iteration_line(entry: Json) -> str:
    facts = [f"{entry['pairs']} pairs"]
    if entry["candidate"] and entry.get("held_out"):
        facts.append(f"KL {entry['kl']:.2f}")
    elif entry["candidate"]:
        parent, candidate = (entry[f"{side}_metrics"]["success_rate"] for side in ("parent", "candidate"))
        facts += [f"KL {entry['kl']:.2f}", f"success {parent:.0%} -> {candidate:.0%}"]
    decision = "promoted" if entry["promoted"] else "not promoted"
    why = f"{entry['verdict']}: {entry['reason']}"
    return f"Iteration {entry['iteration']}: {', '.join(facts)}; {decision} ({why})"


def offline(result: Json) -> None:
    """What can be said of training on recordings."""
    for lack, count in (result["left_out"] or {}).items():
        say(f"Left out {count:,} episodes with {lack}.")
    if result["clipped"] is not None:
        say(f"The policy's tokens clip {percent(result['clipped'])} of the recorded actions.")
    if (measured := result["held_out"]) and measured["groups"]:
        accuracy = _figure("accuracy_rate", measured["accuracy"], measured["interval"]) or "unknown"
        say(
            f"On {measured['groups']:,} held-out groups, with {measured['pairs']:,} pairs: KL "
            f"{measured['kl']:.2f} nats a decision, preference accuracy {accuracy}."
        )
    say("Not evaluated on a robot. Try it with `grape eval`, or with care, before you deploy it.")


def trained_for(report: Json) -> str:
    """The objective, with the method or the ablation unless it is the default."""
    method = report["config"].get("ablation") or report["config"].get("method", "tpo")
    return str(report["objective"]) if method == "tpo" else f"{report['objective']} by {method}"


def alignment(report: Json) -> None:
    out.print()
    if report["dataset"] and report["status"] == "succeeded":
        offline(report)
        out.print()
    if report["after"]:
        comparison(report["before"], report["after"], report, ("Before", "After"))
        out.print()
    minutes = report["seconds"] / 60
    say(f"Run:    {report['run']} ({trained_for(report)}, {report['status']}, {minutes:.1f} min)")
    if report["error"]:
        say(f"Error:  {report['error']}")
    say(
        f"Policy: {report['policy']}"
        + " (the one it began with: nothing was promoted)" * (report["policy"] == report["base"])
    )
    if report["video"]:
        say(f"Video:  {report['video']}")
    if report["status"] in ("failed", "cancelled", "paused"):
        say(f"Continue with: grape align --resume {report['run']}")


def scores(listing: list[Json]) -> None:
    """Group by group, best first."""
    order = {key: at for at, key in enumerate((e.get("iteration"), e["task"], e["start"]) for e in listing)}
    ranked = sorted(listing, key=lambda e: (order[e.get("iteration"), e["task"], e["start"]], -e["reward"]))
    where = {"Task": "task", "Group": "group"}
    if not any("group" in e for e in listing):
        where = {"Iter": "iteration", "Task": "task", "Start": "start"}
    words = {True: "yes", False: "no", None: None}
    table(
        [
            "Id",
            *where,
            "Success",
            "Collided",
            "Steps",
            "Stuck in",
            "Breach",
            "R_self",
            "R_ext",
            "Reward",
        ],
        (
            [
                *(e[key] for key in ("id", *where.values())),
                words[e["success"]],
                words[e["collided"]],
                e["steps"],
                next((stage["name"] for stage in e["stages"] if not stage["finished"]), None),
                e["breach"],
                None if e["r_self"] is None else f"{e['r_self']:.1f}",
                f"{e['r_ext']:.3f}",
                f"{e['reward']:.2f}",
            ]
            for e in ranked
        ),
    )


def checks(found: list[dict[str, Any]]) -> None:
    marks = {True: "ok", False: "FAILED", None: None}
    table(["Check", "", "Found"], ((each["name"], marks[each["ok"]], each["detail"]) for each in found))
