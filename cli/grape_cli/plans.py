"""Plans on a terminal, in plain English."""

from typing import Any

from grape_cli.console import say

Json = dict[str, Any]


def _readings(readings: list[Json], stages: int) -> None:
    clause = None
    for each in readings:
        if each["clause"] != clause:
            say(f'  "{(clause := each["clause"])}"')
        where = "throughout" if len(each["stages"]) == stages else f"in {', '.join(each['stages'])}"
        lead = "hard limit: " if each["hard"] else f"{where}: " if each["expression"] else ""
        source = " (set from the policy's attempts)" * (each["threshold_from"] == "rollouts")
        say(f"    {lead}{each['english']}{source}")
        if each["warning"]:
            say(f"      Warning: {each['warning']}")


def show(objective: Json) -> None:
    from grape_vla.costs.english import say_condition

    say(f"{objective['name']} (version {objective['version']}): {objective['prompt']}")
    for task, plan in objective["plans"].items():
        say(f"\n{task}")
        if written := plan["written"]:
            _readings(written["readings"], len(plan["stages"]))
            say(f"  Stages, written by {written['exchanges'][-1]['model']}")
        for number, stage in enumerate(plan["stages"], 1):
            until = stage["english"]
            if number == len(plan["stages"]):
                until = (
                    f"success (failures are ordered by how near it came that {until})" if until else "success"
                )
            say(f"  {number}. {stage['name']}, until {until}")
            for cost in stage["costs"]:
                sides = (("at_least", ">="), ("at_most", "<="))
                bounds = " and ".join(f"{sign} {cost[key]:g}" for key, sign in sides if cost[key] is not None)
                english = "" if written else f"{cost['english']}: "
                say(f"       {english}{cost['expression']} {bounds}, weight {cost['weight']:g}")
        for limit in plan["limits"]:
            say(f"  Never: {limit if written else f'{say_condition(limit, {})}: {limit}'}")


def agreement(found: Json) -> str:
    if not found["pairs"]:
        return "The run has no labelled pairs on this objective's tasks. Add some with POST /api/labels."
    return (
        f"agrees with {found['agrees']} of {found['pairs']} labelled pairs ({found['rate']:.0%}), "
        f"disagrees with {found['disagrees']}, and ties on {found['ties']}"
    )
