"""Variant files (VCF, BCF, MAF and other tables), read in blocks as arrays of calls."""

lazy from mutaprint.io.variants.batch import RecordBatch
lazy from mutaprint.io.variants.calls import Calls
lazy from mutaprint.io.variants.options import FieldRequest, RecordStatus, VariantReadOptions
lazy from mutaprint.io.variants.reader import VariantReader
lazy from mutaprint.io.variants.sample_names import is_placeholder
lazy from mutaprint.io.variants.sources import VariantSource, find_sources, is_variant_input
lazy from mutaprint.io.variants.summary import ReadSummary, SampleOrigin, check_read_summary, resolve_build

__all__ = [
    "Calls",
    "FieldRequest",
    "ReadSummary",
    "RecordBatch",
    "RecordStatus",
    "SampleOrigin",
    "VariantReadOptions",
    "VariantReader",
    "VariantSource",
    "check_read_summary",
    "find_sources",
    "is_placeholder",
    "is_variant_input",
    "resolve_build",
]
