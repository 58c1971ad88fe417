"""The bundled catalogues. Each is a directory with one table for each mutation type."""

from functools import cache
from pathlib import Path

import numpy as np
lazy import pandas as pd

from mutaprint.common.arrays import normalize_rows
from mutaprint.resources.tables import RESOURCE_DIRECTORY
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.mutation_types import MUTATION_TYPES, MutationType

DEFAULT_CATALOGUE, PUBLISHED_CATALOGUE = "mutaprint", "cosmic-3"
CATALOGUE_DIRECTORY = RESOURCE_DIRECTORY / "catalogue_files"
BUNDLED_CLASSES = ("SBS96", "DBS78", "ID83")


def list_bundled_catalogues() -> list[str]:
    return sorted(path.name for path in CATALOGUE_DIRECTORY.iterdir() if path.is_dir())


def get_catalogue_path(mutation_type: MutationType, name: str = DEFAULT_CATALOGUE) -> Path:
    return CATALOGUE_DIRECTORY / name / f"{mutation_type.name}.tsv"


@cache
def load_profiles(mutation_type: MutationType, name: str = DEFAULT_CATALOGUE) -> Catalogue | None:
    """A bundled catalogue without annotations, or None if it lacks `mutation_type`."""
    path = get_catalogue_path(mutation_type, name)
    if not path.exists():
        return None
    header, *rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    weights = {channel: values for channel, *values in rows}
    profiles = normalize_rows(np.array([weights[channel] for channel in mutation_type.channels], float).T)
    profiles.flags.writeable = False
    return Catalogue(mutation_type, tuple(header[1:]), profiles)


def load_bundled_signatures(mutation_class: str) -> pd.DataFrame:
    """The COSMIC v3 signatures of SBS96, DBS78 or ID83, with channels in rows."""
    catalogue = load_profiles(MUTATION_TYPES[mutation_class], PUBLISHED_CATALOGUE)
    assert catalogue
    return catalogue.to_frame()


@cache
def load_known_profiles(mutation_type: MutationType) -> Catalogue | None:
    """Every bundled profile of `mutation_type`. A name occurs twice if its profile was re-estimated."""
    default, published = (
        load_profiles(mutation_type, name) for name in (DEFAULT_CATALOGUE, PUBLISHED_CATALOGUE)
    )
    parts = [catalogue for catalogue in (default, published) if catalogue]
    if not parts:
        return None
    names = tuple(name for catalogue in parts for name in catalogue.names)
    return Catalogue(mutation_type, names, np.vstack([catalogue.profiles for catalogue in parts]))
