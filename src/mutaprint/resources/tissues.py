"""The 23 tissues, and the names and codes that OncoTree, TCGA, ICGC and PCAWG give their cancers."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from functools import cache

from mutaprint.common.errors import InputError, format_truncated_list
from mutaprint.common.names import normalize_name
from mutaprint.resources.tables import load_table

_UNKNOWN_NAMES = frozenset({"", "unknown", "na", "none", "notavailable"})
_STOP_WORDS = frozenset({"of", "the", "and", "nos"})
# Words that leave the tissue as it is: generic terms, then the histologies in PCAWG's names.
_HISTOLOGY_WORDS = frozenset(
    {"cancer", "cancers", "carcinoma", "adenocarcinoma", "tumor", "tumour", "neoplasm", "squamous", "cell"}
    | {"ca", "adenoca", "scc", "tcc", "chrcc", "rcc", "hcc", "gbm", "lgg", "medullo", "oligo", "piloastro"}
    | {"dcis", "lobularca", "bnhl", "cll", "aml", "mds", "mpn", "endocrine", "benign", "epith", "osteosarc"}
    | {"osteoblast", "cart", "leiomyo", "liposarc", "papillary"}
)
# TCGA-BRCA and BRCA-EU.
_PROJECT_CODE = re.compile(r"(?i:TCGA[-_ ]?)(.+)|([A-Z]{2,4})-[A-Z]{2}")


def _list_words(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+", name.casefold().replace("tumour", "tumor"))
    return [word for word in words if word not in _STOP_WORDS]


def _list_keys(name: str) -> tuple[str, str]:
    """Return `name` without punctuation, and also without word order."""
    return normalize_name(name), " ".join(sorted(_list_words(name)))


@cache
def _index_codes() -> dict[str, str]:
    return {normalize_name(row["code"]): row["tissue"] for row in load_table("oncotree") if row["code"]}


@cache
def _index_names() -> dict[str, str]:
    """The tissue by key. A name that OncoTree uses in several tissues, such as Choriocarcinoma, has none."""
    index: dict[str, str] = {}
    for has_code in (False, True):
        tissues: dict[str, set[str]] = {}
        for row in load_table("oncotree"):
            for key in _list_keys(row["name"]) if row["name"] and bool(row["code"]) == has_code else ():
                tissues.setdefault(key, set()).add(row["tissue"])
        index |= {key: found.pop() if len(found) == 1 else "" for key, found in tissues.items()}
    return index | {
        key: row["tissue"] for row in load_table("tissue_aliases") for key in _list_keys(row["name"])
    }


@cache
def _index_sites() -> dict[str, str]:
    """The tissue by alias, for names that add a histology to one."""
    rows = load_table("tissue_aliases")
    return {_strip_histology(row["name"]): row["tissue"] for row in rows if row["name"].islower()}


def _strip_histology(name: str) -> str:
    return "".join(word for word in _list_words(name) if word not in _HISTOLOGY_WORDS)


@cache
def get_standard_tissue(name: str) -> str | None:
    """Return one of the 23 tissues; "" for a cancer type outside them; None for an unrecognised name.

    Every word of `name` must be accounted for: "Bone marrow" is not bone.
    """
    whole, unordered = _list_keys(name)
    candidates = (
        _index_names().get(whole),
        _index_codes().get(whole),
        _index_names().get(unordered),
        _index_sites().get(_strip_histology(name)),
    )
    tissue = next((candidate for candidate in candidates if candidate is not None), None)
    if tissue is None and (project := _PROJECT_CODE.fullmatch(name.strip())):
        return get_standard_tissue(project[1] or project[2])
    return tissue


def is_unknown(name: str) -> bool:
    return normalize_name(name) in _UNKNOWN_NAMES


def match_tissue(
    name: str, known: Sequence[str], source: str, *, coded: bool = False, lenient: bool = False
) -> str | None:
    """Return the tissue in `known` that `name` means; "" if unknown; None for a cancer type outside `known`.

    An unrecognised name is an error unless `lenient` or `coded`. `coded` says that `name` is an OncoTree
    code, which settles TGCT: a giant cell tumour there, and a testicular one in TCGA.
    """
    if is_unknown(name):
        return ""
    if same := [tissue for tissue in known if normalize_name(tissue) == normalize_name(name)]:
        return same[0]
    standard = get_standard_tissue(name)
    if coded:
        standard = _index_codes().get(normalize_name(name), standard)
    elif standard is None and not lenient:
        nearest = get_close_matches(name.casefold(), known, 3, 0) if known else []
        raise InputError(
            f"{source}: unknown tissue {format_truncated_list([name])}; "
            f"the nearest are {format_truncated_list(nearest)}. "
            "For a tissue that is not known, write 'unknown' or leave it empty"
        )
    equivalent = [tissue for tissue in known if standard and get_standard_tissue(tissue) == standard]
    return equivalent[0] if len(equivalent) == 1 else None


def group_tissues(names: Sequence[str]) -> dict[str, str]:
    """Return a group for each name: its tissue, or else the name itself as it is first written."""
    first_names: dict[str, str] = {}
    return {
        name: ""
        if is_unknown(name)
        else get_standard_tissue(name) or first_names.setdefault(normalize_name(name), name)
        for name in sorted(set(names))
    }
