"""Paths of the demo's input files."""

from mutaprint.resources.tables import RESOURCE_DIRECTORY

DEMO_CALLS = RESOURCE_DIRECTORY / "demo" / "calls.maf"
DEMO_SAMPLES = RESOURCE_DIRECTORY / "demo" / "samples.tsv"
DEMO_GENOME = RESOURCE_DIRECTORY / "demo" / "genome.fa"
