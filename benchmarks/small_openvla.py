"""LoRA TPO on a small model of OpenVLA's shape, in MuJoCo: small_openvla.py FOLDER

`small_openvla_base.py FOLDER` makes the model. The store is $GRAPE_HOME, so `grape align --resume` continues.
"""

import argparse
import json

import grape_app as grape
from grape_app.policies import add_large
from grape_app.settings import open_store
from grape_cli.bars import Bars
from grape_vla.policies.vla.describing import describe
from grape_vla.suites.tabletop import TABLETOP

SETTINGS = {"iterations": 4, "episodes": 300, "training": {"batch_groups": 3, "max_batches": 32}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument(
        "--settings", type=json.loads, default={}, help="As JSON, in place of the usual ones."
    )
    options = parser.parse_args()
    base = add_large(open_store(), describe(options.folder, None, TABLETOP.action_spec))
    settings = SETTINGS | options.settings
    report = grape.align("completion", base.id, tasks=["pick-place"], progress=Bars(), **settings)
    print(json.dumps({key: report[key] for key in ("run", "before", "after", "difference")}, indent=1))


if __name__ == "__main__":
    main()
