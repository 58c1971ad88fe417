"""The fraction of coding mutations that are synonymous, from codon usage."""

from itertools import product

from mutaprint.resources.tables import load_table
from mutaprint.schema.mutation_types import BASES, SBS96, get_substitution_channel

# CpG is about half as common across two codons as their usage alone implies.
_JUNCTION_CPG_FACTOR = 0.5


def compute_silent_fractions() -> dict[str, float]:
    """By SBS96 channel."""
    amino_acids = {row["codon"]: row["amino_acid"] for row in load_table("codon_usage")}
    usage = {row["codon"]: float(row["usage"]) for row in load_table("codon_usage")}
    first_base_usage, last_base_usage = (
        {base: sum(count for codon, count in usage.items() if codon[index] == base) for base in BASES}
        for index in (0, 2)
    )
    silent, total = dict.fromkeys(SBS96.channels, 0.0), dict.fromkeys(SBS96.channels, 0.0)
    for codon, before, after in product(usage, BASES, BASES):
        sequence = before + codon + after
        weight = usage[codon] * last_base_usage[before] * first_base_usage[after]
        weight *= _JUNCTION_CPG_FACTOR ** [sequence[:2], sequence[3:]].count("CG")
        for index, alt in product(range(3), BASES):
            if alt != codon[index]:
                channel = get_substitution_channel(sequence[index : index + 3], alt)
                mutated_codon = codon[:index] + alt + codon[index + 1 :]
                total[channel] += weight
                silent[channel] += weight * (amino_acids[mutated_codon] == amino_acids[codon])
    return {channel: silent[channel] / total[channel] for channel in SBS96.channels}
