"""Population allele frequencies, and whether a matched normal has already excluded germline variants."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from mutaprint.common.names import normalize_name
from mutaprint.io.delimited import MISSING_VALUES
from mutaprint.io.numbers import NumberFormat, join_cells
from mutaprint.io.variants.arrays import Labels, encode_labels, take_cells
from mutaprint.io.variants.fields import SplitColumn
from mutaprint.io.variants.read_support import get_info_numbers
from mutaprint.io.variants.records import Records

# The usual definition of a polymorphism. Drivers of clonal haematopoiesis stay far below it.
COMMON_POPULATION_AF = 0.01

_DATABASE = r"gnomad|exac|1000g(enomes)?|1kg|kg|tgp|esp\d{4}(siv2)?"
# A release, a data set, or a statistic over all populations. The name of one population is not among these.
_QUALIFIER = (
    r"v?\d|p3|(?<=20\d\d)[a-z]{3}|e|g|exomes?|genomes?|joint|w[eg]s|noncancer|nontcga"
    r"|m?af|freq|all|adj|(pop|grp)?max"
)
_POPULATION_FIELD = re.compile(
    rf"(af|dbnsfp|vep|i)?({_DATABASE})({_QUALIFIER}){{0,12}}"
    r"|(pop|population)(af|freq(max)?|frequency|allelefrequency)|maxa?af(all)?|af(pop|grp)max|gmaf|gndfreq"
)
_KEY_PREFIXES = (b"gn", b"ex", b"10", b"1k", b"kg", b"es", b"po", b"ma", b"af", b"gm", b"db", b"ve")
# What joins the frequencies of co-located variants, and Funcotator's brackets. `0,25` is one number.
_FREQUENCY_SEPARATOR = re.compile(r"[&|\[\]]|,(?=\d?\.|\de-)")
# Mutect2 writes -log10 of the frequency.
_LOG_FIELD = "POPAF"
_UNMATCHED_NORMAL = re.compile(rb"unmatched|pool|no.?normal|tumou?r.?only", re.I)


def is_population_field(name: str) -> bool:
    return _POPULATION_FIELD.fullmatch(normalize_name(name)) is not None


def get_population_af(records: Records) -> np.ndarray:
    """Return each record's highest frequency in any population field, or NaN."""
    frequencies = np.full(len(records.rows), np.nan, np.float32)
    for name, numbers in _iterate_population_fields(records):
        values = 10 ** -np.abs(numbers) if name == _LOG_FIELD else numbers
        frequencies = np.fmax(frequencies, np.where((values >= 0) & (values <= 1), values, np.float32("nan")))
    return frequencies


def _iterate_population_fields(records: Records) -> Iterator[tuple[str, np.ndarray]]:
    """Yield the name, and each record's number, of the population fields in columns, INFO and annotations."""
    for role in records.columns:
        if role.startswith("population "):
            yield role.split(" ", 2)[2], _parse_frequencies(records.get_labels(role))[records.rows]
    if not records.info:
        return
    for key in records.info.iterate_keys(_KEY_PREFIXES):
        if is_population_field(name := key.decode(errors="replace")):
            yield name, get_info_numbers(records, key)
    for key, names in records.schema.annotation_formats:
        # VEP's `AF` is the 1000 Genomes frequency.
        indices = [index for index, name in enumerate(names) if name == "AF" or is_population_field(name)]
        if indices and (annotations := records.info.get_values(key)) is not None:
            entries = SplitColumn(_select_allele_entries(records, annotations, names), "|")
            for index in indices:
                yield names[index], _parse_frequencies(encode_labels(entries.get_items(index)))


def _select_allele_entries(records: Records, annotations: pa.Array, names: tuple[str, ...]) -> pa.Array:
    """Return an entry for each record's allele, of the entries for each allele and transcript of its row."""
    alleles, cells = records.alleles, take_cells(annotations, records.rows)
    entry_indices = np.zeros(len(cells), np.int64)
    id_name = next((name for name in ("ALLELE_NUM", "Allele") if name in names), None)
    for record in np.flatnonzero(alleles.alt_counts > 1).tolist():
        entries, alt_index = cells[record].as_py().split(b","), alleles.alt_indices[record]
        if id_name is None:
            entry_indices[record] = alt_index if len(entries) == alleles.alt_counts[record] else -1
            continue
        ref, alt = alleles.texts[alleles.ref[record]], alleles.texts[alleles.alt[record]]
        # VEP drops the anchor base where any of the row's alleles is an indel.
        notations = [alt[1:] or b"-"] * (alt[:1] == ref[:1]) + [alt]
        allele_ids = [b"%d" % (alt_index + 1)] if id_name == "ALLELE_NUM" else notations
        entry_ids = [entry.split(b"|")[names.index(id_name) :][:1] for entry in entries]
        matches = (entry_ids.index([allele]) for allele in allele_ids if [allele] in entry_ids)
        entry_indices[record] = next(matches, -1)
    return SplitColumn(cells, ",").get_items(entry_indices)


def _parse_frequencies(labels: Labels) -> np.ndarray:
    """Return each cell's number, or the highest of those that it lists."""
    cells = [value.decode(errors="replace") for value in labels.values]
    frequencies = NumberFormat().parse(join_cells(cells))
    for index in np.flatnonzero(np.isnan(frequencies[: len(cells)])).tolist():
        items = _FREQUENCY_SEPARATOR.split(cells[index])
        frequencies[index] = np.fmax.reduce(NumberFormat().parse(join_cells(items)))
    return frequencies.astype(np.float32)[labels.codes]


def get_normal_status(records: Records) -> np.ndarray:
    """Return 1 for each record that was called against a matched normal, 0 if not, and NaN if unknown."""
    status = np.full(len(records.rows), np.nan, np.float32)
    if records.schema.has_normal is not None:
        return np.full_like(status, records.schema.has_normal)
    if "normal_reads" in records.columns:
        status[records.get_numbers("normal_reads") > 0] = 1
    if "normal_name" in records.columns:
        named_status = records.get_labels("normal_name").apply(_classify_normal_name, np.float32)[
            records.rows
        ]
        status = np.where(np.isnan(named_status), status, named_status)
    return status


def _classify_normal_name(name: bytes) -> float:
    """vcf2maf writes NORMAL whether or not there is one."""
    if name.decode(errors="replace").strip().lower() in MISSING_VALUES | {"normal", "__unknown__"}:
        return np.nan
    return 0.0 if _UNMATCHED_NORMAL.search(name) else 1.0
