"""The names under which tables of calls hold each field."""

import re
from collections.abc import Sequence

from mutaprint.common.names import normalize_name

# For each role, its column's names as `normalize_name` gives them, the most specific first.
ROLE_NAMES = {
    role: names.split()
    for role, names in {
        "chromosome": "chromosome chrom chr contig seqnames chromosomename chroms chromosomes seqname "
        "seqid chrname",
        "position": "startposition chromosomestart posstart pos position start startpos starts positions "
        "genomicposition coordinate genomestart",
        "ref": "referenceallele referencegenomeallele ref refallele reference mutatedfromallele refbase "
        "referencebase wt wtallele wildtype wildtypeallele genomicwtallele from",
        "alt": "tumorseqallele2 mutatedtoallele alt altallele alternateallele alternate alternativeallele "
        "tumorallele tumourallele tumorseqallele variantallele mutantallele mut var tumorseqallele1 altbase "
        "alternative varallele mutallele mutatedallele mt mtallele mutant obs mutantbase "
        "variantbase genomicmutallele to variant mutation",
        "sample": "tumorsamplebarcode icgcsampleid sample sampleid samplename samples tumorsample "
        "tumoursample tumorid tumourid tumorname tumoursamplebarcode samplebarcode icgcdonorid donorid "
        "patientid patient caseid case specimenid specimen modelid",
        "other_alt": "tumorseqallele1",
        "filter": "filter",
        "info": "info",
        "genotype": "gt",
        "context": "context refcontext referencecontext flankingbps",
        "vcf_position": "vcfpos",
        "icgc_end": "chromosomeend",
        "build": "ncbibuild assemblyversion genomebuild referencegenome assembly build genome",
        "species": "species organism",
        "alt_reads": "taltcount mutantallelereadcount tumoraltcount altcount altreads varcount tumorreads2 "
        "altdepth",
        "ref_reads": "trefcount tumorrefcount refcount refreads tumorreads1 refdepth",
        "depth": "tdepth totalreadcount tumordepth tumourdepth depth dp totaldepth readdepth coverage",
        "vaf": "tvaf tumorvaf tumourvaf vaf tumorf itumorf itumorvafwu tumorvarfreq tumoraf tumouraf "
        "allelefraction variantallelefraction variantallelefrequency variantallelefreq taf tvarfreq",
        "normal_name": "matchednormsamplebarcode matchedicgcsampleid normalname normalsample normalid",
        "normal_reads": "nrefcount ndepth normaldepth normalreads1",
    }.items()
}
ESSENTIAL_ROLES = ("chromosome", "position", "ref", "alt")
COUNT_ROLES = ("alt_reads", "ref_reads", "depth", "normal_reads")

_BUILD_SUFFIX = re.compile(r"(?<=.)(hg\d\d|grc[hm]\d\d|mm\d\d)$")


def index_names(names: Sequence[str]) -> dict[str, int]:
    """Return the index of the first column with each normalised name."""
    return {normalize_name(name): index for index, name in reversed(list(enumerate(names)))}


def find_columns(names: Sequence[str], sample_column: str | None = None) -> dict[str, int]:
    """Return the column index of each role that the header `names` has."""
    exact_indices = index_names(names)
    indices = {_BUILD_SUFFIX.sub("", name): index for name, index in exact_indices.items()} | exact_indices
    role_names = ROLE_NAMES | ({"sample": [normalize_name(sample_column)]} if sample_column else {})
    matches = {
        role: [indices[name] for name in known if name in indices] for role, known in role_names.items()
    }
    return {role: role_indices[0] for role, role_indices in matches.items() if role_indices}
