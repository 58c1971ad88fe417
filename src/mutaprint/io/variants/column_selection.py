"""Which of a file's columns to parse."""

from mutaprint.common.names import normalize_name
from mutaprint.io.variants.callers import VERDICTS
from mutaprint.io.variants.column_roles import index_names
from mutaprint.io.variants.layout import Layout
from mutaprint.io.variants.options import FieldRequest, VariantReadOptions
from mutaprint.io.variants.population import is_population_field
from mutaprint.io.variants.rows import ColumnSelection
from mutaprint.io.variants.sample_columns import SampleColumns

_VERDICT_COLUMNS = sorted(
    {normalize_name(name) for item in VERDICTS for name in (item.key, *item.override_columns)}
)
_READ_ROLES = ("alt_reads", "ref_reads", "depth", "vaf")
_NORMAL_ROLES = ("normal_name", "normal_reads")
# In the output of vcf2maf, VEP and ANNOVAR, which has one of these, a column `AF` is a population's.
_ANNOTATION_COLUMNS = {
    "afraf",
    "afafr",
    "afpopmax",
    "afraw",
    "consequence",
    "existingvariation",
    "funcrefgene",
}


def select_columns(
    layout: Layout,
    samples: SampleColumns,
    options: VariantReadOptions,
    request: FieldRequest,
    has_dbsnp_ids: bool,
) -> ColumnSelection:
    columns = dict(layout.columns)
    indices = index_names(layout.column_names[: min(layout.samples, default=layout.dialect.column_count)])
    if not layout.dialect.is_vcf:
        columns |= {f"verdict {name}": indices[name] for name in _VERDICT_COLUMNS if name in indices}
        has_annotations = not _ANNOTATION_COLUMNS.isdisjoint(indices)
        for index, name in enumerate(layout.column_names):
            if is_population_field(name) or (name == "AF" and has_annotations):
                columns[f"population {index} {name}"] = index
        if "af" in indices and not has_annotations:
            columns.setdefault("vaf", indices["af"])
    columns |= {f"tumour {number}": index for number, index in enumerate(samples.tumours)}
    columns |= {f"normal {number}": index for number, index in enumerate(samples.normals)}
    extra_index = indices.get(normalize_name(request.extra_field)) if request.extra_field else None
    if extra_index is not None and extra_index != columns["position"]:
        columns["extra"] = extra_index
    unused_roles = {"qual"}
    if not samples.tumours:
        unused_roles.add("format")
    if not has_dbsnp_ids:
        unused_roles.add("id")
    if not request.context:
        unused_roles.update(("context", "vcf_position"))
    if not request.evidence and options.min_vaf is None and options.min_depth is None:
        unused_roles.update(_READ_ROLES)
    if (
        not request.evidence
        and "info" not in columns
        and not any(r.startswith("population") for r in columns)
    ):
        unused_roles.update(_NORMAL_ROLES)
    return tuple((role, index) for role, index in columns.items() if role not in unused_roles)


def get_context_flank(layout: Layout) -> int | None:
    """vcf2maf's `flanking_bps` has one base on each side of the VCF record's REF, and GDC's CONTEXT five."""
    if "context" not in layout.columns:
        return None
    if normalize_name(layout.column_names[layout.columns["context"]]) == "flankingbps":
        return 1
    return 5 if "gdcfilter" in index_names(layout.column_names) else None
