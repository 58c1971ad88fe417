"""The channel labels of each classification, in SigProfiler's row order, and the relations between labels."""

from collections.abc import Iterable
from itertools import permutations, product

BASES = "ACGT"
SUBSTITUTIONS = ("C>A", "C>G", "C>T", "T>A", "T>C", "T>G")
TRINUCLEOTIDES = tuple(before + centre + after for before, centre, after in product(BASES, "CT", BASES))

_COMPLEMENT = str.maketrans("ACGT", "TGCA")


def reverse_complement(sequence: str) -> str:
    return sequence.translate(_COMPLEMENT)[::-1]


def build_substitution_channels(flank_length: int, changes: Iterable[str] = SUBSTITUTIONS) -> tuple[str, ...]:
    flanks = ["".join(bases) for bases in product(BASES, repeat=flank_length)]
    return tuple(
        sorted(f"{left}[{change}]{right}" for left, change, right in product(flanks, changes, flanks))
    )


def build_rna_substitution_channels() -> tuple[str, ...]:
    """All twelve changes, as single-stranded RNA has no equivalent change on an opposite strand."""
    return build_substitution_channels(1, map(">".join, permutations(BASES, 2)))


def build_doublet_channels() -> tuple[str, ...]:
    # A palindromic reference equals its reverse complement, so its alternates are set by convention.
    alternates = {
        "AT": ["CA", "CC", "CG", "GA", "GC", "TA"],
        "CG": ["AT", "GC", "GT", "TA", "TC", "TT"],
        "GC": ["AA", "AG", "AT", "CA", "CG", "TA"],
        "TA": ["AT", "CG", "CT", "GC", "GG", "GT"],
    }
    for ref in ("AC", "CC", "CT", "TC", "TG", "TT"):
        alternates[ref] = [a + b for a, b in product(BASES, BASES) if a != ref[0] and b != ref[1]]
    return tuple(sorted(f"{ref}>{alt}" for ref, alts in alternates.items() for alt in alts))


def build_stranded_doublet_channels() -> tuple[str, ...]:
    """Only a doublet of two pyrimidines has a strand. The others have the prefix Q."""
    stranded = [channel for channel in build_doublet_channels() if set(channel[:2]) <= set("CT")]
    others = [channel for channel in build_doublet_channels() if channel not in stranded]
    return add_strand_prefixes("TUBN", stranded) + add_strand_prefixes("Q", others)


def build_indel_channels() -> tuple[str, ...]:
    events, lengths = ("Del", "Ins"), range(2, 6)
    single = [f"1:{event}:{base}:{copies}" for event, base, copies in product(events, "CT", range(6))]
    repeats = [f"{length}:{event}:R:{copies}" for event, length, copies in product(events, lengths, range(6))]
    return (*single, *repeats, *build_microhomology_channels("Del"))


def build_microhomology_channels(event: str) -> tuple[str, ...]:
    max_homology = {2: 1, 3: 2, 4: 3, 5: 5}
    return tuple(
        f"{length}:{event}:M:{index + 1}" for length, count in max_homology.items() for index in range(count)
    )


def build_id89_channels() -> tuple[str, ...]:
    """The classification of Koh et al. 2025, Nature Genetics 57:1132."""

    def build_thymine_channels(event: str, shortest: str) -> list[str]:
        bins = product((shortest, "(5,7)", "(8,)"), "ACG", "ACG")
        return [f"{before}[{event}(T):R{repeats}]{after}" for repeats, before, after in bins]

    return (
        *(f"[Del(C):R{repeats}]{after}" for repeats, after in product(("1", "2", "3", "(4,5)"), "AT")),
        *("[Del(C):R(1,5)]G", "Del(C):R(6,)"),
        *build_thymine_channels("Del", "(1,4)"),
        *("A[Ins(C):R0]A", "A[Ins(C):R0]T", "Ins(C):R(0,3)", "Ins(C):R(4,6)", "Ins(C):R(7,)"),
        *build_thymine_channels("Ins", "(0,4)"),
        *("Del(2,4):R1", "Del(5,):R1", "Del(2,8):U(1,2):R(2,4)", "Del(2,):U(1,2):R(5,)"),
        *("Del(3,):U(3,):R2", "Del(3,):U(3,):R(3,)"),
        *("Ins(2,4):R0", "Ins(5,):R0", "Ins(2,4):R1", "Ins(5,):R1", "Ins(2,):R(2,4)", "Ins(2,):R(5,)"),
        *("Del(2,5):M1", "Del(3,5):M2", "Del(4,5):M(3,4)"),
        *("Del(6,):M1", "Del(6,):M2", "Del(6,):M3", "Del(6,):M(4,)"),
        "Complex",
    )


def build_copy_number_channels() -> tuple[str, ...]:
    totals = ("1", "2", "3-4", "5-8", "9+")
    lengths = ("0-100kb", "100kb-1Mb", "1Mb-10Mb", "10Mb-40Mb", ">40Mb")
    return (
        *(f"0:homdel:{length}" for length in (*lengths[:2], ">1Mb")),
        *(f"{total}:LOH:{length}" for total, length in product(totals, lengths)),
        *(f"{total}:het:{length}" for total, length in product(totals[1:], lengths)),
    )


def build_rearrangement_channels() -> tuple[str, ...]:
    lengths = ("1-10Kb", "10-100Kb", "100Kb-1Mb", "1Mb-10Mb", ">10Mb")
    events = [*map("_".join, product(("del", "tds", "inv"), lengths)), "trans"]
    return tuple(map("_".join, product(("clustered", "non-clustered"), events)))


def add_strand_prefixes(prefixes: str, channels: Iterable[str]) -> tuple[str, ...]:
    """One block for each prefix, with `channels` in ASCII order."""
    ordered = sorted(channels)
    return tuple(f"{prefix}:{channel}" for prefix in prefixes for channel in ordered)


def remove_strand_prefix(channel: str) -> str:
    return channel[2:]


def trim_outer_flanks(channel: str) -> str:
    """The SBS96 channel that contains an SBS1536 channel."""
    return channel[1:-1]


def remove_insertion_microhomology(channel: str) -> str:
    """The ID83 channel that contains an ID94 channel."""
    return channel[:6] + "R:0" if ":Ins:M:" in channel else channel


def get_trinucleotide(channel: str) -> str:
    return channel[0] + channel[2] + channel[-1]


def get_dinucleotide(channel: str) -> str:
    return channel[:2]


def convert_to_pyrimidine_strand(channel: str) -> str:
    """The SBS96 channel of a trinucleotide substitution that is written on either strand."""
    return get_substitution_channel(get_trinucleotide(channel), channel[4])


def get_substitution_channel(context: str, alt: str) -> str:
    """The channel of a change to the middle base of `context`, from either strand."""
    middle = len(context) // 2
    if context[middle] in "AG":
        context, alt = reverse_complement(context), reverse_complement(alt)
    return f"{context[:middle]}[{context[middle]}>{alt}]{context[middle + 1 :]}"
