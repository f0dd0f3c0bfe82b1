from pathlib import Path

import openvla_parity
import openvla_shaped
import pytest
import torch

SENTENCES = ["drive to the dock", "pick up the black bowl next to the plate and put it away", "go"]


@pytest.fixture(scope="session")
def recorded():
    return Path(openvla_shaped.FIXTURE)


@pytest.fixture(scope="session")
def openvla(tmp_path_factory, recorded):
    """The parity fixture's checkpoint, with a tokenizer."""
    folder = tmp_path_factory.mktemp("openvla")
    openvla_parity.rebuild(recorded, folder)
    openvla_shaped.write_tokenizer(folder, SENTENCES)
    return folder


@pytest.fixture(scope="session")
def speck(tmp_path_factory):
    """A still smaller one, for the rover, in shards of bfloat16."""
    folder, part = tmp_path_factory.mktemp("speck"), (16, 2, 32)
    torch.manual_seed(0)
    model = openvla_shaped.build(folder, openvla_shaped.Size(part, part, part, 2, 28), "rover", 2, SENTENCES)
    openvla_shaped.save(model, folder, torch.bfloat16)
    return folder
