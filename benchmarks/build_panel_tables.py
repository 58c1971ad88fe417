"""Derive the bundled hotspot and panel tables: python benchmarks/build_panel_tables.py"""

import pandas as pd
from harness import DATA, read_data, write_resource_table

from mutaprint.resources.hotspots import get_hotspot_gene
from mutaprint.resources.tables import load_table
from mutaprint.schema.mutation_types import TRINUCLEOTIDES

# Not in the source, which lists protein changes only: C228T and C250T.
TERT_PROMOTER = [("TERT", "5", 1295228, 1295113), ("TERT", "5", 1295250, 1295135)]


def build_hotspot_positions() -> pd.DataFrame:
    source = pd.read_csv(DATA / "hotspots/positions.tsv", sep="\t", dtype={"position_grch38": "Int64"})
    columns = ["gene", "chromosome", "GRCh37", "GRCh38"]
    source = source.rename(columns={"position_grch37": "GRCh37", "position_grch38": "GRCh38"})
    positions = pd.concat([source[columns], pd.DataFrame(TERT_PROMOTER, columns=columns)])
    return positions.drop_duplicates(["chromosome", "GRCh37"]).sort_values(["gene", "GRCh37"])


def build_panel_targets(driver_genes: set[str]) -> pd.DataFrame:
    panels, contexts = read_data("panels/genes.tsv"), read_data("panels/trinucleotides.by-panel.tsv")
    contexts = contexts.loc[list(TRINUCLEOTIDES), panels.index]
    return pd.DataFrame(
        {
            "megabases": (panels["coding_bases"] / 1e6).round(2),
            "driver_genes": [
                " ".join(sorted(driver_genes & set(genes.split(",")))) for genes in panels["genes"]
            ],
            "contexts": [" ".join(map(str, contexts[panel])) for panel in panels.index],
        }
    ).reset_index()


if __name__ == "__main__":
    write_resource_table(
        "hotspot_positions",
        build_hotspot_positions(),
        "Single-base hotspots, 1-based. Source: cancerhotspots.org (Chang et al. 2018, ODbL), "
        "and the TERT promoter.",
    )
    write_resource_table(
        "panel_targets",
        build_panel_targets(set(map(get_hotspot_gene, load_table("hotspot_rates")))),
        "Coding size, genes of hotspot_rates.tsv, "
        "and trinucleotide counts (ACA to TTT) of each panel's genes.\n"
        "Derived from cBioPortal's gene panels (ODbL) and the coding sequences of ces.refset.hg19.",
    )
