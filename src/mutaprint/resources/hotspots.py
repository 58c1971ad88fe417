"""Driver hotspots: mutations that a cancer panel reports because of selection, whatever caused them."""

from collections.abc import Callable
from functools import cache

from mutaprint.resources.tables import load_table
from mutaprint.schema.mutation_types import get_substitution_channel


def load_driver_rates(
    predicate: Callable[[dict[str, str]], bool] = lambda row: True,
) -> dict[str, dict[str, float]]:
    """By tissue and SBS96 channel, the expected number of the hotspots that satisfy `predicate`."""
    rates: dict[str, dict[str, float]] = {}
    for row in load_table("hotspot_rates"):
        by_channel = rates.setdefault(row["tissue"], {})
        if predicate(row):
            channel = get_substitution_channel(row["context"], row["alt"])
            by_channel[channel] = by_channel.get(channel, 0) + float(row["percent"]) / 100
    return rates


def load_gene_driver_rates(gene: str) -> dict[str, dict[str, float]]:
    return load_driver_rates(lambda row: get_hotspot_gene(row) == gene)


def get_hotspot_gene(row: dict[str, str]) -> str:
    return row["hotspot"].split()[0]


@cache
def load_hotspot_positions(build: str | None) -> dict[tuple[str, int], str]:
    """The gene of each hotspot, by chromosome and 1-based position. An unknown build gets both builds'."""
    builds = [name for name in ("GRCh37", "GRCh38") if build in (name, None)]
    return {
        (row["chromosome"], int(row[name])): row["gene"]
        for row in load_table("hotspot_positions")
        for name in builds
        if row[name]
    }
