"""A set of signatures of one mutation type, with what is known of each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np
lazy import pandas as pd

from mutaprint.schema.mutation_types import MutationType, find_mutation_type


class SignatureRole(StrEnum):
    NONE = ""
    CLOCK = "clock"
    """Clock-like, and active in nearly every tumour."""
    BACKGROUND = "background"
    """Age-related and unspecific, but not in every tumour."""
    ARTEFACT = "artefact"


@dataclass(frozen=True)
class SignatureAnnotation:
    """The biology of a signature, which follows its profile and not its name."""

    counterpart: str = ""
    """The known signature that it is recognised as; empty if none."""
    aetiology: str = ""
    role: SignatureRole = SignatureRole.NONE
    colour: str = ""


@dataclass(frozen=True, eq=False)
class Catalogue:
    mutation_type: MutationType
    names: tuple[str, ...]
    profiles: np.ndarray
    """float, (signature, channel); each row sums to 1."""
    annotations: tuple[SignatureAnnotation, ...] = ()
    """One for each signature; blank until `resources.annotations.annotate_catalogue` has set them."""

    def __post_init__(self) -> None:
        if not self.annotations:
            object.__setattr__(self, "annotations", (SignatureAnnotation(),) * len(self.names))

    @classmethod
    def from_frame(cls, table: pd.DataFrame) -> Catalogue:
        """From a table with channels in rows and signatures in columns."""
        mutation_type = find_mutation_type(table.index)
        return cls(mutation_type, tuple(table.columns), table.loc[list(mutation_type.channels)].to_numpy().T)

    def to_frame(self) -> pd.DataFrame:
        channels = pd.Index(self.mutation_type.channels, name="MutationType")
        return pd.DataFrame(self.profiles.T, channels, list(self.names))

    def select(self, is_kept: np.ndarray) -> Catalogue:
        indices = np.flatnonzero(is_kept)
        return replace(
            self,
            names=tuple(self.names[index] for index in indices),
            profiles=self.profiles[indices],
            annotations=tuple(self.annotations[index] for index in indices),
        )

    def find_counterparts(self, known_names: Iterable[str]) -> np.ndarray:
        """A mask of the signatures that are recognised as one of `known_names`."""
        names = set(known_names)
        return np.array([annotation.counterpart in names for annotation in self.annotations], bool)

    @property
    def aetiologies(self) -> dict[str, str]:
        return {name: item.aetiology for name, item in zip(self.names, self.annotations, strict=True)}

    @property
    def colours(self) -> dict[str, str]:
        return {name: item.colour for name, item in zip(self.names, self.annotations, strict=True)}

    @property
    def is_clock_like(self) -> np.ndarray:
        return self._has_role(SignatureRole.CLOCK)

    @property
    def is_background(self) -> np.ndarray:
        return self._has_role(SignatureRole.CLOCK, SignatureRole.BACKGROUND)

    @property
    def is_artefact(self) -> np.ndarray:
        return self._has_role(SignatureRole.ARTEFACT)

    def _has_role(self, *roles: SignatureRole) -> np.ndarray:
        return np.array([annotation.role in roles for annotation in self.annotations], bool)
