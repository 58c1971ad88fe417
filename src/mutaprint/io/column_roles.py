"""Assigning the columns of a wide or long table to labels and numbers."""

from itertools import takewhile
from typing import NamedTuple

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.names import normalize_name
from mutaprint.common.progress import log
from mutaprint.io.delimited import MISSING_VALUES
from mutaprint.io.numbers import is_number
from mutaprint.schema.channel_labels import is_channel

# Column names are normalised.
SAMPLE_COLUMNS = ("sample", "sampleid", "samples", "samplename", "samplenames", "tumorsamplebarcode")
_SIGNATURE_COLUMNS = ("signature", "signatures", "sig")
# Columns that, alone or together, spell a channel.
_CHANNEL_COLUMNS = frozenset(
    {"mutationtype", "mutationtypes", "substitutiontype", "somaticmutationtype", "substitution", "channel"}
    | {"trinucleotide", "pentanucleotide", "context", "strand", "ref", "var", "alt"}
    | {"type", "subtype", "indelsize", "repeatmhsize"}
)
LABEL_COLUMNS = _CHANNEL_COLUMNS | {*SAMPLE_COLUMNS, *_SIGNATURE_COLUMNS}
# What a long table has one set of rows for, best first; the last two are the defaults of melt.
_ENTITY_COLUMNS = (*SAMPLE_COLUMNS, *_SIGNATURE_COLUMNS, "variable", "var2")
# These are also names of samples, so they are an entity only if they hold text.
_TEXT_ENTITY_COLUMNS = ("tumor", "tumour", "patient", "patientid", "donor", "donorid", "id")
# The value column of a long table, best first.
_VALUE_COLUMNS = (
    *("count", "counts", "n", "exposure", "exposures", "activity", "contribution", "value", "mutations"),
    *("freq", "frequency", "weight", "probability", "share", "fraction", "proportion"),
    *("activities", "attribution", "absolute", "relative"),
)
MAX_LONG_COLUMNS = 12


class LongColumns(NamedTuple):
    """Column indices. The entity is the sample or, in a catalogue, the signature."""

    labels: list[int]
    entity: int
    value: int


def count_label_columns(header: list[str], first_row: list[str]) -> int:
    """Count the leading columns that form a row's label. After a whole channel, "REF" may name a sample."""
    is_complete = bool(first_row) and is_channel(first_row[0])

    def is_label(index: int) -> bool:
        return normalize_name(header[index]) in LABEL_COLUMNS and not (
            is_complete and is_number(first_row[index])
        )

    return 1 + sum(1 for _ in takewhile(is_label, range(1, len(header))))


def join_label(header: list[str], cells: list[str]) -> str:
    names = list(map(normalize_name, header)) if len(cells) > 1 else []
    if "strand" in names:
        strand = cells[names.index("strand")][:1].upper()
        others = [index for index, name in enumerate(names) if name != "strand"]
        label = join_label([header[i] for i in others], [cells[i] for i in others])
        return label if label.startswith(f"{strand}:") else f"{strand}:{label}"
    if len(cells) == 1 or "[" in cells[-1]:
        return cells[-1]
    # A first column without a name is the row number that R or pandas wrote.
    return ":".join(cells if header[0] else cells[1:])


def _find_text_columns(head: list[list[str]]) -> list[int]:
    return [
        index
        for index, first in enumerate(head[0] if head else ())
        if not is_number(first)
        and not any(is_number(row[index]) for row in head)
        and any(row[index].lower() not in MISSING_VALUES for row in head)
    ]


def find_wide_columns(header: list[str], head: list[list[str]], source: str) -> tuple[list[int], list[int]]:
    """Return the indices of the label columns and of the numeric ones. Other text columns are ignored."""
    text_indices = _find_text_columns(head)
    margin = sum(1 for _ in takewhile(lambda cell: not cell, header))
    labels = list(range(margin if margin > 1 else count_label_columns(header, head[0] if head else [])))
    named = [index for index in text_indices if normalize_name(header[index]) in LABEL_COLUMNS]
    if header[0] and normalize_name(header[0]) not in LABEL_COLUMNS:
        # SigMA has the ids after the channels.
        labels = named or (is_channel(header[0]) and text_indices[:1]) or labels
    elif (
        labels == [0]
        and not header[0]
        and 1 in text_indices
        and [row[0] for row in head[:2]] in (["0", "1"], ["1", "2"])
    ):
        labels = [0, 1]  # Row numbers, then the labels.
    if ignored := [header[index] for index in text_indices if index not in labels]:
        log.warning(f"{source}: ignored the columns that hold no numbers: {format_truncated_list(ignored)}")
    excluded = {*labels, *text_indices}
    numbers = [index for index in range(len(header)) if index not in excluded]
    if unnamed := [index for index in numbers if not header[index]]:
        raise InputError(f"{source}: column {unnamed[0] + 1} has no name")
    return labels, numbers


def find_long_columns(header: list[str], head: list[list[str]]) -> LongColumns | None:
    """Return the columns of a long table, or None for a wide one. `head` is the first rows."""
    if not 3 <= len(header) <= MAX_LONG_COLUMNS or not head:
        return None
    names = list(map(normalize_name, header))
    indices = {name: index for index, name in enumerate(names) if name}
    texts = [index for index in _find_text_columns(head) if names[index]]
    entities = [indices[name] for name in _ENTITY_COLUMNS if name in indices]
    entities = entities or [index for index in texts if names[index] in _TEXT_ENTITY_COLUMNS]
    labels = (
        [index for index, name in enumerate(names) if name in _CHANNEL_COLUMNS]
        or [index for index in entities[1:] if names[index] in _SIGNATURE_COLUMNS]
        or [index for index in texts if index not in entities and is_channel(head[0][index])]
    )
    numeric = [index for index in indices.values() if index not in (*entities, *labels, *texts)]
    values = [indices[name] for name in _VALUE_COLUMNS if indices.get(name) in numeric]
    if values and len(numeric) == 1:
        # Beside a value column that is known by name, text columns of any name take the remaining roles.
        unassigned = [index for index in texts if index not in (*entities, *labels)]
        entities = [*entities, *unassigned]
        labels = labels or entities[1:][-1:]
    elif labels:
        label = join_label([header[index] for index in labels], [head[0][index] for index in labels])
        if not is_channel(label) and names[labels[0]] not in _SIGNATURE_COLUMNS:
            return None
        values = values or (numeric if len(numeric) == 1 else [])
    return LongColumns(labels, entities[0], values[0]) if labels and entities and values else None
