"""The registry of network architectures."""

from mutaprint.common.errors import UsageError
from mutaprint.fitting.neural.architecture import Architecture
from mutaprint.fitting.neural.mixture_of_experts import MixtureOfExperts
from mutaprint.fitting.neural.refiner import Refiner

DEFAULT_ARCHITECTURE: Architecture = Refiner()
ARCHITECTURES: dict[str, Architecture] = {
    architecture.name: architecture for architecture in (DEFAULT_ARCHITECTURE, MixtureOfExperts())
}


def get_architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise UsageError(f"`recipe={name}` is unknown: expected one of {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[name]
