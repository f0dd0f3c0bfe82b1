"""Tells which family a checkpoint is of, and refuses by name those that give no probabilities."""

from collections.abc import Collection, Mapping
from typing import Any, NoReturn

from grape_vla.errors import GrapeError
from grape_vla.policies.vla.manifest import Family

_FLOW, _DIFFUSION, _L1 = "a flow-matching head", "a diffusion head", "an L1 regression head"
_WITHOUT_PROBABILITIES = {  # By the start of the config's `type` (LeRobot's) or `model_type`.
    "pi05": ("π0.5", _FLOW),
    "pi0": ("π0", _FLOW),
    "smolvla": ("SmolVLA", _FLOW),
    "gr00t": ("GR00T", _FLOW),
    "groot": ("GR00T", _FLOW),
    "diffusion": ("Diffusion Policy", _DIFFUSION),
}
_TOWERS = ["vit_large_patch14_reg4_dinov2.lvd142m", "vit_so400m_patch14_siglip_224"]


def _refuse(source: str, name: str, head: str) -> NoReturn:
    raise GrapeError(
        f"{source} is {name} with {head}, which gives no probabilities of actions, so preferences can't "
        "train it. docs/vlas.md lists what is supported."
    )


def check_files(source: str, names: Collection[str]) -> None:
    """OpenVLA-OFT's config is OpenVLA's: only the files beside it show that its tokens mean nothing."""
    parts = {name.partition("/")[0].partition("--")[0] for name in names}
    if "action_head" in parts:
        _refuse(source, "OpenVLA-OFT", _DIFFUSION if "noisy_action_projector" in parts else _L1)
    if parts & {"lora_adapter", "proprio_projector", "vision_backbone"}:
        raise GrapeError(f"{source} is OpenVLA-OFT, whose parallel decoding isn't supported.")
    if "config.json" not in names:
        if "policy.json" in names:
            raise GrapeError(
                f"{source} is a version, and a whole model is needed. `grape export --merge` makes one."
            )
        if "adapter_config.json" in names:
            raise GrapeError(
                f"{source} is an adapter that doesn't know its base's hash. Give the merged model."
            )
        raise GrapeError(f"{source} is not a checkpoint: it has neither a policy.json nor a config.json.")


def family_of(source: str, config: Mapping[str, Any]) -> Family:
    kind = str(config.get("model_type") or config.get("type") or "").lower()
    if kind == "act":
        _refuse(source, "ACT", _L1)
    if "diffusion_model_type" in config:
        _refuse(source, "CogACT", _DIFFUSION)
    for start, (name, head) in _WITHOUT_PROBABILITIES.items():
        if kind.startswith(start) and "fast" not in kind:
            _refuse(source, name, head)
    if kind == "openvla":
        if config.get("timm_model_ids") != _TOWERS or "vicuna" in str(config.get("llm_backbone_id")):
            raise GrapeError(
                f"{source} is a variant of OpenVLA that isn't supported: only DINOv2 with SigLIP and Llama 2 "
                "is, which leaves out v0.1."
            )
        return "openvla"
    from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES

    if kind not in MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING_NAMES:
        raise GrapeError(
            f"{source} is of the type {kind or 'unknown'!r}, which is neither OpenVLA nor an image-text "
            "model of transformers. No checkpoint's own code is run. docs/vlas.md lists what is supported."
        )
    return "transformers"
