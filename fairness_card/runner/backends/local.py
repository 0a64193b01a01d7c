"""What the back ends that load a model into torch share."""

import torch

from fairness_card.findings import CannotRunError
from fairness_card.runner.backends.base import Options


def device_of(options: Options) -> str:
    return options.device or str(torch.accelerator.current_accelerator(check_available=True) or "cpu")


def load_error(what: str, error: Exception, cure: str = "") -> CannotRunError:
    reason = (str(error).strip() or type(error).__name__).splitlines()[0][:300]
    cure = cure or "check the name or folder, the device, and HF_TOKEN for a gated model"
    return CannotRunError(f"cannot load {what}: {reason}; {cure}")
