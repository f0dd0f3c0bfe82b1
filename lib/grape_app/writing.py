"""Has the model write an objective, here or in the scorer service."""

from collections.abc import Sequence
from functools import partial

from grape_app.models import answer_cache, language_model
from grape_app.progress import SILENT, Progress
from grape_app.settings import Settings
from grape_store.blobs import Blobs
from grape_store.checkpoints import Files, get_policy
from grape_vla.errors import GrapeError
from grape_vla.suites.suite import Suite
from grape_vla.writing.accounts import Written
from grape_vla.writing.scene import sample_scene
from grape_vla.writing.writer import write_objective


def write(
    settings: Settings,
    blobs: Blobs,
    name: str,
    prompt: str,
    suite: Suite,
    tasks: Sequence[str],
    policy: Files,
    progress: Progress = SILENT,
) -> Written:
    """Nothing is saved. `policy` is the one whose rollouts set thresholds and weights."""
    chosen, model, actor = suite.select(tasks), language_model(settings), get_policy(blobs, policy)
    try:
        actor.action_spec.check_is(suite.action_spec)
    except GrapeError as error:
        raise GrapeError(
            f"Name the policy to be aligned, whose attempts set the thresholds. {error}"
        ) from None
    if not settings.models_url:
        progress.note(
            "The model runs on this machine. Its first use downloads it, and takes some minutes more."
        )
    sample = partial(sample_scene, actor, suite)
    return write_objective(name, prompt, chosen, sample, model, answer_cache(settings), progress.note)
