"""Assays by name, and the current `AssayTables`."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cache

from mutaprint.common.errors import UsageError
from mutaprint.common.names import normalize_name
from mutaprint.resources.composition import compute_silent_fractions
from mutaprint.resources.hotspots import get_hotspot_gene, load_driver_rates, load_gene_driver_rates
from mutaprint.resources.tables import load_table
from mutaprint.schema.assay import (
    EXOME_MEGABASES,
    GENOME_MEGABASES,
    MAX_PANEL_MEGABASES,
    Assay,
    AssayTables,
    AssayType,
)

_DRIVER_GENES = frozenset(map(get_hotspot_gene, load_table("hotspot_rates")))


def _load_panels() -> dict[str, Assay]:
    """The panels of panels.tsv, then the other panels whose genes are known."""
    targets = {row["panel"]: row for row in load_table("panel_targets")}
    rows = load_table("panels")
    known_names = {normalize_name(name) for row in rows for name in (row["panel"], *row["aliases"].split())}
    rows = rows + [
        {"panel": name.lower(), "megabases": row["megabases"], "targets": name}
        for name, row in targets.items()
        if normalize_name(name) not in known_names
    ]
    panels = {}
    for row in rows:
        assay = Assay(row["panel"], AssayType.CLINICAL_REPORT, float(row["megabases"]), panel=row["panel"])
        if target := targets.get(row["targets"]):
            contexts = tuple(map(float, target["contexts"].split()))
            assay = replace(assay, contexts=contexts, driver_genes=frozenset(target["driver_genes"].split()))
        panels[assay.name] = assay
    return panels


_PANELS = _load_panels()
ASSAYS = {
    "unknown": Assay("unknown", AssayType.UNKNOWN),
    "downsampled": Assay("downsampled", AssayType.DOWNSAMPLED),
    "genome": Assay("genome", AssayType.GENOME, GENOME_MEGABASES),
    # TERT's hotspots are in its promoter.
    "exome": Assay("exome", AssayType.EXOME, EXOME_MEGABASES, driver_genes=_DRIVER_GENES - {"TERT"}),
    **_PANELS,
}
_ALIASES = {
    "": "unknown",
    **dict.fromkeys(("wgs", "wholegenome"), "genome"),
    **dict.fromkeys(("wes", "wxs", "wholeexome"), "exome"),
    # GENIE prefixes the centre.
    **{normalize_name(f"msk-{name}"): name for name in _PANELS if name.startswith("impact")},
    **{normalize_name(name): name for name in ASSAYS},
    **{
        normalize_name(alias): row["panel"]
        for row in load_table("panels")
        for alias in row["aliases"].split()
    },
}


@cache
def load_assay_tables() -> AssayTables:
    """The tables for estimators without a model, and for newly trained models."""
    contexts = load_table("context_counts")
    return AssayTables(
        genome_megabases=GENOME_MEGABASES,
        exome_megabases=EXOME_MEGABASES,
        genome_contexts={row["context"]: float(row["genome"]) for row in contexts},
        exome_contexts={row["context"]: float(row["exome"]) for row in contexts},
        silent_fractions=compute_silent_fractions(),
        silent_omission={AssayType.PANEL.name: 0.4, AssayType.CLINICAL_REPORT.name: 0.8},
        panel_megabases={name: panel.megabases for name, panel in _PANELS.items() if panel.megabases},
        panel_contexts={name: list(panel.contexts) for name, panel in _PANELS.items() if panel.contexts},
        driver_rates=load_driver_rates(),
        exclusive_driver_rates=load_driver_rates(lambda row: row["exclusive"] == "1"),
        hrd_driver_rates={},
        # Few pipelines remove drivers before they count.
        drivers_unreported=0.02,
        drivers_by_position=True,
        gene_driver_rates={gene: load_gene_driver_rates(gene) for gene in sorted(_DRIVER_GENES)},
    )


def get_named_assay(name: str | None, megabases: float | None = None) -> Assay:
    """The assay of this name. `megabases` gives a panel its size, or overrides the default size."""
    key = normalize_name(name or "")
    if megabases is not None and not 0 < megabases <= 2 * GENOME_MEGABASES:
        raise UsageError(f"`megabases` must be above 0 and no larger than a genome, not {megabases:g}")
    if key == "panel" or (not key and megabases is not None):
        if megabases is None:
            raise UsageError("the assay 'panel' needs its size: give `megabases`, or a megabases column")
        return build_region_assay(f"panel ({megabases:g} Mb)", megabases)
    if key not in _ALIASES:
        if megabases is not None:
            return build_region_assay(f"{name} ({megabases:g} Mb)", megabases)
        nearest = get_close_matches(str(name).lower(), ASSAYS, 3, 0)
        raise UsageError(
            f"unknown assay {name!r}; give its size in `megabases` or a megabases column, or use genome, "
            f"exome, downsampled, a BED file or a named panel (the nearest are {', '.join(nearest)})"
        )
    assay = ASSAYS[_ALIASES[key]]
    if megabases is None or assay.kind == AssayType.GENOME:
        return assay
    if assay.megabases is None:
        raise UsageError(f"`megabases` does not apply to the assay {assay.name!r}")
    return replace(assay, name=f"{assay.name} ({megabases:g} Mb)", megabases=megabases)


def build_region_assay(name: str, megabases: float, contexts: Sequence[float] | None = None) -> Assay:
    """An assay defined by its regions: a panel up to MAX_PANEL_MEGABASES, and otherwise exome-like."""
    kind = AssayType.PANEL if megabases <= MAX_PANEL_MEGABASES else AssayType.EXOME
    return Assay(name, kind, megabases, None if contexts is None else tuple(map(float, contexts)))
