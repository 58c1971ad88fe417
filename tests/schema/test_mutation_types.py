"""The registry: channel order against other tools' files, and collapsing to parent types."""

import re

import numpy as np
import pandas as pd
import pytest

from mutaprint.schema.mutation_types import MUTATION_TYPES, find_mutation_type


@pytest.mark.parametrize(
    ("name", "path"),
    [
        *(
            (name, f"strand/chr20-simulated/{name}.tsv")
            for name in ("SBS288", "SBS384", "SBS6144", "DBS186", "ID415")
        ),
        ("ID89", "id89/koh2025.signatures.tsv"),
        ("CN48", "cn/expected/titan.HCC2218.CN48.tsv"),
        ("SV32", "sv/expected/vcf.SV32.tsv"),
    ],
)
def test_channels_are_in_published_order(shared_data, name, path):
    assert (
        tuple(pd.read_csv(shared_data / "classes" / path, sep="\t", index_col=0).index)
        == MUTATION_TYPES[name].channels
    )


@pytest.mark.parametrize("name", MUTATION_TYPES)
def test_type_is_found_by_its_channels_and_collapses_without_loss(name):
    mutation_type = MUTATION_TYPES[name]
    assert len(set(mutation_type.channels)) == int(re.search(r"\d+", name)[0])
    assert find_mutation_type(mutation_type.channels[::-1]) is mutation_type
    collapsed = mutation_type.collapse(np.ones((1, len(mutation_type.channels))), mutation_type.root)
    assert collapsed.shape == (1, len(mutation_type.root.channels))
    assert collapsed.sum() == len(mutation_type.channels)


@pytest.mark.parametrize(
    ("name", "channel", "expected"),
    [
        ("SBS6144", "B:TA[C>T]GC", "A[C>T]G"),
        ("RNA-SBS192", "C[G>A]T", "A[C>T]G"),
        ("DBS186", "Q:AC>CA", "AC>CA"),
        ("ID415", "U:2:Del:M:1", "2:Del:M:1"),
        ("ID94", "5:Ins:M:3", "5:Ins:R:0"),
    ],
)
def test_channel_maps_to_root_channel(name, channel, expected):
    mutation_type = MUTATION_TYPES[name]
    indices = mutation_type.map_channels_to(mutation_type.root)
    assert mutation_type.root.channels[indices[mutation_type.channels.index(channel)]] == expected
