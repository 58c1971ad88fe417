"""The catalogues with which `compare` and `discover` compare signatures."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mutaprint.api.catalogues import list_catalogue_files, resolve_catalogues
from mutaprint.common.errors import InputError
from mutaprint.discovery.matching import Matching, decompose_signatures, match_signatures
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.matrices import find_common_type
from mutaprint.resources.annotations import load_catalogue
from mutaprint.resources.catalogues import DEFAULT_CATALOGUE
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.mutation_types import MutationType


@dataclass(frozen=True)
class References:
    """Catalogues by title."""

    bundled: dict[str, Catalogue]
    supplied: dict[str, Catalogue]
    files: list[TableSource]

    @classmethod
    def resolve(
        cls, sources: Sequence[TableSource], bundled: bool, mutation_type: MutationType, input_name: str
    ) -> References:
        default = load_catalogue(mutation_type.root) if bundled else None
        supplied: dict[str, Catalogue] = {}
        for number, source in enumerate(sources, start=1):
            title = _choose_title(source, number)
            title = f"{title} ({number})" if title in (DEFAULT_CATALOGUE, *supplied) else title
            supplied[title] = read_compatible_catalogue(source, mutation_type, input_name)
        return cls({DEFAULT_CATALOGUE: default} if default else {}, supplied, list_catalogue_files(sources))

    def __bool__(self) -> bool:
        return bool(self.bundled or self.supplied)

    def match(self, signatures: Catalogue, threshold: float) -> Matching:
        return match_signatures(signatures, self.bundled | self.supplied, threshold)

    def decompose(self, signatures: Catalogue, threshold: float, fixed_count: int = 0) -> pd.DataFrame:
        """The supplied catalogues take precedence. The first `fixed_count` signatures are not split."""
        is_fixed = np.arange(len(signatures.names)) < fixed_count
        return decompose_signatures(signatures, self.supplied | self.bundled, threshold, is_fixed).to_frame()


def read_compatible_catalogue(source: TableSource, mutation_type: MutationType, input_name: str) -> Catalogue:
    """The catalogue of `source` that shares channels with `mutation_type`, which `input_name` has."""
    catalogues = resolve_catalogues([source], mutation_type.channels)
    for catalogue in catalogues.values():
        if find_common_type(mutation_type, catalogue.mutation_type):
            return catalogue
    description = "other custom" if list(catalogues) == [mutation_type.name] else ", ".join(catalogues)
    raise InputError(
        f"{describe_source(source, 'reference')}: has {description} channels, "
        f"but {input_name} has {mutation_type.name} channels"
    )


def _choose_title(source: TableSource, number: int) -> str:
    if isinstance(source, pd.DataFrame):
        return f"reference {number}"
    path = Path(source).absolute()
    if not path.is_file():
        return path.name
    return path.parent.name if path.name == "signatures.tsv" else Path(path.name.removesuffix(".gz")).stem
