"""What is known of each sample apart from its mutations."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from mutaprint.resources.tissues import group_tissues, match_tissue
from mutaprint.schema.assay import Assay
from mutaprint.schema.model import Model


@dataclass(frozen=True, kw_only=True)
class SampleMetadata:
    table: pd.DataFrame
    """Indexed by sample: tissue (as the user wrote it), assay_index and preservation."""
    assays: list[Assay]
    tissue_source: str
    """The file or option that gave the tissues, for error messages."""
    has_oncotree_codes: bool = False
    has_free_text_tissues: bool = False
    """Whether a name that is not recognised is a cancer type that we lack, and not an error."""

    @property
    def assay_indices(self) -> np.ndarray:
        return self.table["assay_index"].to_numpy()

    def select(self, sample_ids: tuple[str, ...]) -> SampleMetadata:
        return replace(self, table=self.table.loc[list(sample_ids)])

    def get_assay_values(self, attribute: str) -> np.ndarray:
        """An attribute of each sample's `Assay`."""
        return np.array([getattr(assay, attribute) for assay in self.assays])[self.assay_indices]

    def resolve_tissues(self, model: Model | None) -> tuple[np.ndarray, np.ndarray]:
        """Each sample's tissue ("" for unknown), and whether its cancer type is outside the model."""
        codes, names = pd.factorize(self.table["tissue"])
        if model is None:
            groups = group_tissues(names.tolist())
            return np.array([groups[name] for name in names])[codes], np.zeros(len(codes), bool)
        # A model trained without tissues ignores them, so their names are not validated.
        is_lenient = self.has_free_text_tissues or not model.tissues
        matches = [
            match_tissue(
                name, model.tissues, self.tissue_source, coded=self.has_oncotree_codes, lenient=is_lenient
            )
            for name in names
        ]
        is_outside = np.array([match is None and bool(model.tissues) for match in matches])
        return np.array([match or "" for match in matches])[codes], is_outside[codes]
