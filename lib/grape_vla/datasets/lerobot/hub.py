"""A dataset from the Hugging Face Hub."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from grape_vla.datasets.folder import Folder, is_litter
from grape_vla.datasets.lerobot.info import INFO
from grape_vla.datasets.plain_videos import SUFFIXES
from grape_vla.errors import GrapeError, Unavailable, with_full_disk_named

_WANTED = (".json", ".jsonl", ".parquet", ".png", ".jpg", ".jpeg", *SUFFIXES)  # No code, and no pickles.


def download(hub_id: str, revision: str | None, folder: Path) -> None:
    from huggingface_hub import HfApi, errors

    hub, revision = HfApi(), revision or "main"
    try:
        dataset = hub.dataset_info(hub_id, revision=revision, files_metadata=True, timeout=30)
        sizes = {each.rfilename: each.size or 0 for each in dataset.siblings or ()}
        if INFO not in sizes:
            raise GrapeError(f"{hub_id} has no {INFO}, so it is not a LeRobot dataset.")
        wanted = [name for name in sizes if name.lower().endswith(_WANTED) and not is_litter(name)]
        folder.mkdir(parents=True, exist_ok=True)
        for name in wanted:
            Folder(folder).path(name)
        if (size := sum(sizes[name] for name in wanted)) > (free := shutil.disk_usage(folder).free):
            raise GrapeError(
                f"{hub_id} takes {size / 1e9:.1f} GB, and {folder} has {free / 1e9:.1f} GB free."
            )

        def get(name: str) -> None:
            hub.hf_hub_download(hub_id, name, repo_type="dataset", revision=dataset.sha, local_dir=folder)

        with ThreadPoolExecutor(4) as pool:
            list(pool.map(get, wanted))
    except (httpx2.TransportError, errors.OfflineModeIsEnabled, errors.LocalEntryNotFoundError) as error:
        raise Unavailable(f"Can't reach the Hugging Face Hub ({type(error).__name__}).") from None
    except (errors.HfHubHTTPError, errors.HFValidationError) as error:
        status = error.response.status_code if isinstance(error, errors.HfHubHTTPError) else 400
        if status == 429 or status >= 500:
            raise Unavailable(f"The Hugging Face Hub is busy or down (HTTP {status}).") from None
        raise GrapeError(
            f"The Hub won't give the dataset {hub_id} at {revision} ({type(error).__name__}). Check the "
            "names; a private or gated dataset needs HF_TOKEN."
        ) from None
    except (OSError, ValueError) as error:
        if isinstance(full := with_full_disk_named(error), GrapeError):
            raise full from None
        raise GrapeError(f"Can't download {hub_id}: {error}") from None
    shutil.rmtree(folder / ".cache", ignore_errors=True)
