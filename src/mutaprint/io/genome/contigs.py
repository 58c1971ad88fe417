"""Contig names."""

import re
import unicodedata

NUMBERED_SEX_CHROMOSOMES = {"23": "X", "24": "Y"}

_MITOCHONDRIA = {"M", "MT", "MTDNA", "MITO", "MITOCHONDRION_GENOME"}
_HUMAN_ACCESSION = re.compile(r"NC_0000([0-2]\d)(\.\d+)?")
_HUMAN_CHROMOSOMES = {*map(str, range(1, 23)), "X", "Y"}
_OTHER_SPECIES_CHROMOSOMES = {"II", "III", "2L", "2R", "2A", "2B", "Z", "25"}


def normalize_contig_name(name: str) -> str:
    """Return one name for `chr1`, `1` and `NC_000001.11`, and `M` for any mitochondrion."""
    key = unicodedata.normalize("NFKC", name).upper().removeprefix("CHR")
    if key.endswith(".0") and key[:-2].isdigit():  # pandas saves integers with missing values as floats.
        return key[:-2]
    if accession := _HUMAN_ACCESSION.fullmatch(key):
        number = accession[1].lstrip("0")
        return NUMBERED_SEX_CHROMOSOMES.get(number, number)
    return "M" if key in _MITOCHONDRIA or key.startswith("NC_012920") else key


def can_be_human(names: set[str]) -> bool:
    """False only if the normalised contig `names` are another species'; part of a genome may be human."""
    is_rodent = names >= set(map(str, range(1, 20))) and not names & {"21", "22"}
    return bool(names & _HUMAN_CHROMOSOMES) and not (is_rodent or names & _OTHER_SPECIES_CHROMOSOMES)
