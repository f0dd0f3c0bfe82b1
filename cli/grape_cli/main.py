"""The commands that align and evaluate. Each imports its work when it runs, so `--help` is quick."""

import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from grape_cli import datasets, exporting, objectives, platform, policies, records, sight, teaching, views
from grape_cli.console import (
    JsonFlag,
    SuiteOption,
    TaskOption,
    emit,
    err,
    given,
    only_here,
    quiet_stdout,
    remote,
    say,
)
from grape_vla import options
from grape_vla.errors import GrapeError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.add_typer(objectives.app, name="objectives")
app.add_typer(policies.app, name="policies")
app.add_typer(datasets.app, name="datasets")
app.add_typer(datasets.top)
app.add_typer(exporting.app)
app.add_typer(records.app)
app.add_typer(sight.app)
app.add_typer(teaching.app)
app.add_typer(platform.app)

_POLICY = "`base`, a policy's or a run's id, an alias, a checkpoint's folder, or a model on the Hub."
_MANY = "on over two tasks"
_ITERATIONS = f"{options.ITERATIONS}, or {options.ITERATIONS_WITH_MANY_TASKS} {_MANY}"
_ITERATIONS += f" ({options.ITERATIONS_WITH_A_LIMIT_TOO} with a hard limit)"
_GROUPS = f"{options.GROUPS}, or {options.GROUPS_WITH_MANY_TASKS} {_MANY}"
_OBJECTIVE = "A name from `grape objectives list`, or a YAML file."


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        say(version("grape-vla"))
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
    url: Annotated[
        str | None,
        typer.Option(
            envvar="GRAPE_URL", help="Drive this platform, with $GRAPE_TOKEN, and not the local store."
        ),
    ] = None,
) -> None:
    """Align a robot's vision-language-action policy to what you want. State lives in $GRAPE_HOME."""


def _setting(default: object, description: str) -> Any:
    """An option that is None unless given, so that --config can set it."""
    return typer.Option(help=f"{description} Default: {default}.")


@app.command()
def align(
    context: typer.Context,
    objective: Annotated[str | None, typer.Option(help=f"{_OBJECTIVE} Default: completion.")] = None,
    policy: Annotated[str | None, typer.Option(help=f"{_POLICY} Default: base.")] = None,
    tasks: TaskOption = None,
    suite: Annotated[
        str | None, typer.Option(help="`tabletop` (default), one that has joined, or module:attribute.")
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option(help="Train on these recordings, in one iteration by default, with no suite."),
    ] = None,
    iterations: Annotated[int | None, _setting(_ITERATIONS, "Rounds of sampling and training.")] = None,
    groups: Annotated[
        int | None,
        _setting(_GROUPS, "Starts for each task, in each iteration."),
    ] = None,
    group_size: Annotated[int | None, _setting(options.GROUP_SIZE, "Attempts from each start.")] = None,
    episodes: Annotated[
        int | None, _setting(options.EPISODES, "Paired episodes of the final evaluation.")
    ] = None,
    seed: Annotated[int | None, _setting(0, "Picks the training starts and the sampling.")] = None,
    method: Annotated[
        str | None,
        typer.Option(help="The update: tpo (default), or a baseline: paper, step-dpo, bc or rloo."),
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A YAML file of settings. Options outrank it.")] = None,
    resume: Annotated[str | None, typer.Option(metavar="RUN", help="Continue a run that stopped.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Sample, rank, train and evaluate: turn a policy into a better one."""
    import grape_app
    from grape_cli.bars import Bars
    from grape_vla.config import Config
    from grape_vla.documents import read_yaml, validate

    settings = given(objective=objective, policy=policy, tasks=tasks, suite=suite, method=method, seed=seed)
    settings |= given(iterations=iterations, groups=groups, group_size=group_size, episodes=episodes)
    settings |= given(dataset=dataset)
    if dataset is not None and (suite is not None or episodes is not None):
        raise GrapeError("--suite and --episodes need a simulator, and a run with --dataset has none.")
    if resume is not None and (settings or config):
        raise GrapeError("A resumed run keeps its settings. To go on with others, use --policy RUN.")
    if config:
        settings = validate(Config, read_yaml(config), str(config)).model_dump(exclude_unset=True) | settings
    with quiet_stdout():
        if served := remote(context):
            report = served.align(**settings) if resume is None else served.resume(resume)
            report["video"] = report["video"] and served.client.url + report["video"]
        elif resume is None:
            report = grape_app.align(**settings, progress=Bars())
        else:
            report = grape_app.resume(resume, progress=Bars())
    emit(report, as_json, views.alignment)


@app.command("eval")
def evaluate(
    context: typer.Context,
    policy: Annotated[str, typer.Option(help=_POLICY)] = "base",
    against: Annotated[
        str | None, typer.Option(help="A second policy, to compare on the same starts.")
    ] = None,
    tasks: TaskOption = None,
    suite: SuiteOption = "tabletop",
    split: Annotated[str, typer.Option(help="in-domain, subject, physical or semantic.")] = "in-domain",
    episodes: Annotated[int, typer.Option(help="In all, spread evenly over the tasks.")] = 400,
    seed: Annotated[int, typer.Option(help="Picks the starts. None is ever trained on.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Measure a policy, alone or against another."""
    import grape_app
    from grape_cli.bars import Bars

    settings: dict[str, Any] = {"tasks": tasks or (), "split": split, "episodes": episodes, "seed": seed}
    with quiet_stdout():
        if served := remote(context):
            result = served.evaluate(policy, against, suite, **settings)
        else:
            result = grape_app.evaluate(policy, against, suite, **settings, progress=Bars())
    emit(result, as_json, views.evaluation)


@app.command()
def preflight(
    context: typer.Context,
    policy: Annotated[str, typer.Option(help=_POLICY)] = "base",
    suite: SuiteOption = "tabletop",
    tasks: TaskOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Check, in a few episodes, that a run could learn something."""
    import grape_app

    only_here(context)
    with quiet_stdout():
        result = grape_app.preflight(policy, suite, tasks=tasks or ())
    emit(result, as_json, lambda found: views.checks(found["checks"]))
    raise typer.Exit(0 if result["ok"] else 1)


@app.command()
def score(
    context: typer.Context,
    run: Annotated[str, typer.Argument(help="An id from `grape runs`, or a dataset.")],
    objective: Annotated[str | None, typer.Option(help=f"{_OBJECTIVE} Default: the run's own.")] = None,
    tracks: Annotated[bool, typer.Option("--tracks", help="Add the keypoints' tracks to the JSON.")] = False,
    iteration: Annotated[int | None, typer.Option(help="Only this one's attempts.")] = None,
    policy: Annotated[str | None, typer.Option(help="For a dataset: the one that gives R_self.")] = None,
    keypoints: Annotated[
        Path | None, typer.Option(help="Track these from pixels, as `grape keypoints --save` wrote them.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Rank a run's stored attempts, or a dataset's episodes, under an objective, with no simulation."""
    import grape_app
    from grape_cli.bars import Bars

    if keypoints is not None:
        listing = sight.score_from_pixels(context, run, objective, keypoints, tracks, iteration)
    elif policy is None and (served := remote(context)):
        listing = served.score(run, objective, tracks=tracks, iteration=iteration)
    else:
        only_here(context)
        with quiet_stdout():
            listing = grape_app.score(
                run, objective, tracks=tracks, iteration=iteration, policy=policy, progress=Bars()
            )
    emit(listing, as_json, views.scores)


@app.command()
def doctor(as_json: JsonFlag = False) -> None:
    """Check that this machine can store, simulate, render and run the base policy."""
    from grape_app.doctor import examine

    with quiet_stdout():
        checks = examine()
    emit(checks, as_json, views.checks)
    raise typer.Exit(0 if all(check["ok"] for check in checks) else 1)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Output is saved as files, which are read back as UTF-8.
    try:
        app()
    except (GrapeError, OSError) as error:
        say(f"Error: {error}", err)
        sys.exit(1)
