"""Display text for many samples, in a form that both the template and the page's script can read."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from mutaprint.report.formatting import TextColumn
from mutaprint.report.serialization import encode_integers, encode_json


@dataclass(frozen=True, eq=False)
class RecordList:
    """Any number of records for each sample, stored by column. Every field is text."""

    offsets: np.ndarray
    """The records of sample i are those from offsets[i] up to offsets[i + 1]."""
    fields: Mapping[str, TextColumn]

    @classmethod
    def from_columns(
        cls, sample_indices: ArrayLike, sample_count: int, /, **fields: TextColumn
    ) -> RecordList:
        """`sample_indices` has each record's sample, and must be sorted."""
        return cls(np.searchsorted(np.asarray(sample_indices), np.arange(sample_count + 1)), fields)

    @classmethod
    def from_texts(cls, texts_by_sample: Iterable[Sequence[str]]) -> RecordList:
        """Records with the single field `text`."""
        texts: list[str] = []
        offsets = [0]
        for sample_texts in texts_by_sample:
            texts += sample_texts
            offsets.append(len(texts))
        return cls(np.array(offsets), {"text": TextColumn.from_values(np.array(texts, dtype=object))})

    def get_records(self, sample_index: int) -> list[dict[str, str]]:
        return [
            {name: column.texts[column.codes[index]] for name, column in self.fields.items()}
            for index in range(self.offsets[sample_index], self.offsets[sample_index + 1])
        ]

    def encode(self) -> dict[str, object]:
        """The input of `decodeRecordList` in fit.js."""
        fields = {
            name: {"values": encode_json(column.texts), "codes": encode_integers(column.codes)}
            for name, column in self.fields.items()
        }
        return {"offsets": encode_integers(self.offsets), "fields": fields}
