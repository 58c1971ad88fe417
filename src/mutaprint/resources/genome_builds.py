"""Genome builds: their names, species and chromosome lengths."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from mutaprint.resources.tables import load_table

# The row that matches the builds of further species, each of which keeps its own name.
_OTHER_BUILDS = "other"


@dataclass(frozen=True)
class GenomeBuild:
    """`label` is the build as the input spells it. `ucsc_name` is empty for one that cannot be downloaded."""

    name: str
    is_human: bool
    ucsc_name: str = field(default="", compare=False)
    label: str = field(default="", compare=False)


def find_build(name: str) -> GenomeBuild | None:
    """Return the build that has `name` as its whole name or alias, in any case."""
    for build, pattern in _load_patterns().items():
        if pattern.fullmatch(name):
            return replace(build, label=name)
    return None


def search_build(text: str) -> GenomeBuild | None:
    """Return the build that `text` mentions: a MAF's cell, a header's value, or a reference's path."""
    text = text.strip(' "\r')
    if version := re.fullmatch(r"(3[678])(\.\d)?", text):  # A MAF's NCBI_Build.
        return find_build(f"NCBI{version[1]}")
    # A file's name is more specific than its directories. Human rows come first, for xenograft references.
    for part in (text.rpartition("/")[2], text):
        for build, pattern in _load_patterns().items():
            if match := pattern.search(part):
                name = match[0] if build.name == _OTHER_BUILDS else build.name
                return replace(build, name=name, label=match[0])
    return None


def find_build_by_lengths(contig_lengths: Mapping[str, int]) -> GenomeBuild | None:
    """Return the build with a chromosome of the same length. Names are as `1` and `X`."""
    builds = _load_lengths()
    return next((builds[contig] for contig in contig_lengths.items() if contig in builds), None)


def list_downloadable_builds() -> list[str]:
    return [build.name for build in _load_patterns() if build.ucsc_name]


def _parse_build(row: dict[str, str]) -> GenomeBuild:
    return GenomeBuild(row["name"], row["species"] == "human", row["ucsc_name"], row["name"])


@cache
def _load_patterns() -> dict[GenomeBuild, re.Pattern[str]]:
    return {
        _parse_build(row): re.compile(rf"(?<![a-z0-9])(?:{row['pattern']})(?![0-9])", re.I)
        for row in load_table("genome_builds")
    }


@cache
def _load_lengths() -> dict[tuple[str, int], GenomeBuild]:
    return {
        (contig, int(length)): _parse_build(row)
        for row in load_table("genome_builds")
        for contig, length in (item.split(":") for item in row["lengths"].split())
    }
