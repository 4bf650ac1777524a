"""Where and with what a model was trained, for its card."""

import platform
from importlib.metadata import version

import torch

from ..curate.parallel import core_count
from .cache import FEATURES_VERSION
from .card import Provenance
from .fitting.devices import cpu_capabilities, world_size
from .model import Model


def provenance(model: Model) -> Provenance:
    device = model.device
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else cpu_capabilities().get("cpu_name")
    return {
        "device": device.type,
        "hardware": {"processor": name, "cores": core_count(), "processes": world_size(), "system": platform.system()},
        "versions": {name: version(name) for name in ("curlyarrow", "torch", "rdkit")},
        "features": FEATURES_VERSION,
    }
