"""What a VCF's header says about its calls."""

import re
from itertools import islice
from pathlib import Path

from mutaprint.common.errors import InputError
from mutaprint.io.genome import normalize_contig_name
from mutaprint.io.text import decode_text
from mutaprint.io.variants.callers import GenotypePolicy, detect_callers
from mutaprint.io.variants.options import VariantReadOptions
from mutaprint.resources.genome_builds import GenomeBuild, find_build_by_lengths, search_build

_METADATA_LINE = re.compile(rb'\n"?(#(?!#contig=)[^\r\n]*)')
_CONTIG_LINE = re.compile(rb"##contig=<(?=(?:[^\n]*?,)??ID=([^,>]+))([^\n]*)")
_CONTIG_LENGTH = re.compile(rb"\blength=(\d+)")
_CONTIG_BUILD = re.compile(rb'\b(?:assembly|species)=("[^"]*"|[^,>]*)')
_BUILD_LINES = (
    # A lifted-over file keeps its old reference line.
    re.compile(rb"\n##(?:new_reference_genome|targetRefGenome)=([^\n]*)"),
    re.compile(rb"\n##?(?:reference|assembly|genome(?:_?build)?|ncbi_build|species)[=: ]([^\n]*)", re.I),
    re.compile(rb'\n##VEP=[^\n]* assembly="([^"]*)'),
    re.compile(rb"\n##SnpEffCmd=([^\n]*)"),
    # A caller's command line.
    re.compile(rb'[ "]-(?:R|-ref(?:erence\w*|-dir)?|-fasta-ref)[ =]([^\s"]+)'),
)
# The annotations of VEP, and of GATK's Funcotator.
_ANNOTATION_FORMAT = re.compile(rb'\n##INFO=<ID=(\w+),[^\n]*(?:Format|fields are): (\w+\|[^"\n]*)')
_UNFILTERED = b"\n##filtering_status=Warning: unfiltered"
_FILTERED = b"\n##filtering_status=These calls have been filtered"
_MAX_CONTIG_LINES = 100


class Header:
    """The comment lines that precede the records."""

    def __init__(self, path: Path, comments: bytes) -> None:
        self._path, self._comments = path, comments
        # Every line but the contigs, which may be thousands, each after a newline.
        self.metadata = b"".join(b"\n" + line for line in _METADATA_LINE.findall(b"\n" + comments))
        self.callers = detect_callers(self.metadata.rpartition(b"\n#CHROM")[0] or self.metadata)

    @property
    def genotype_policy(self) -> GenotypePolicy:
        policies = {caller.genotype_policy for caller in self.callers}
        # A file of several callers has the genotypes of any of them.
        return policies.pop() if len(policies) == 1 else GenotypePolicy.DEFAULT

    def find_annotation_formats(self) -> dict[bytes, tuple[str, ...]]:
        """Return the names of the subfields of each INFO key that holds annotations."""
        matches = _ANNOTATION_FORMAT.findall(self.metadata)
        return {key: tuple(decode_text(names, self._path).split("|")) for key, names in matches}

    def has_info_key(self, key: bytes) -> bool:
        return b"\n##INFO=<ID=" + key + b"," in self.metadata

    def find_build(self) -> GenomeBuild | None:
        """Return the build that the contigs' lengths, or else the header's text, give."""
        lengths: dict[str, int] = {}
        descriptions: list[bytes] = []
        for contig in islice(_CONTIG_LINE.finditer(self._comments), _MAX_CONTIG_LINES):
            if length := _CONTIG_LENGTH.search(contig[2]):
                lengths[normalize_contig_name(decode_text(contig[1], self._path))] = int(length[1])
            descriptions = descriptions or _CONTIG_BUILD.findall(contig[2])
        descriptions += [text for pattern in _BUILD_LINES for text in pattern.findall(self.metadata)]
        builds = filter(None, (search_build(text.decode(errors="replace")) for text in descriptions))
        stated_build, measured_build = next(builds, None), find_build_by_lengths(lengths)
        return stated_build if measured_build in (None, stated_build) else measured_build

    def check_call_set(self, options: VariantReadOptions) -> None:
        """Reject unfiltered and germline call sets, whose spectra are not somatic."""
        if not options.allow_unfiltered and _UNFILTERED in self.metadata and _FILTERED not in self.metadata:
            raise InputError(
                f"{self._path}: its header says that these calls are unfiltered; "
                "run FilterMutectCalls first, or count them anyway with `allow_unfiltered`"
            )
        names = {caller.kind: caller.name for caller in reversed(self.callers)}
        if "structural" in names and "somatic" not in names:
            raise InputError(
                f"{self._path}: holds structural variants ({names['structural']}), not small ones"
            )
        if "germline" in names and "somatic" not in names and not options.allow_germline:
            raise build_germline_error(self._path, f"its header names {names['germline']}")


def build_germline_error(path: Path, evidence: str) -> InputError:
    return InputError(
        f"{path}: these look like germline calls ({evidence}); count them anyway with `allow_germline`"
    )
