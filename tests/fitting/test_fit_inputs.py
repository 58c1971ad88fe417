import numpy as np
import pandas as pd
import pytest

import mutaprint
from mutaprint.schema.mutation_types import MUTATION_TYPES

SEGMENTS = "sample\tchr\tstartpos\tendpos\tnMajor\tnMinor\nT\t1\t1\t60000000\t1\t1\nT\t2\t1\t5000\t1\t0\n"
BEDPE = "chrom1\tstart1\tend1\tchrom2\tstart2\tend2\tsample\tsvclass\n1\t100\t101\t1\t5100\t5101\tT\tDEL\n"


def make_catalogue(type_name):
    channels = MUTATION_TYPES[type_name].channels
    return pd.DataFrame(np.random.default_rng(0).random((len(channels), 2)), channels, ["first", "second"])


@pytest.mark.parametrize(("text", "type_name", "expected"), [(SEGMENTS, "CN48", 2), (BEDPE, "SV32", 1)])
def test_segments_and_junctions_are_counted_first(tmp_path, text, type_name, expected):
    path = tmp_path / "calls.txt"
    path.write_text(text)
    for source in (path, pd.read_csv(path, sep="\t")):
        result = mutaprint.fit(source, signatures=make_catalogue(type_name), method="nnls")
        assert result.samples["mutations"].to_dict() == {"T": expected}


def test_count_directory_may_also_hold_a_fit(tmp_path):
    (tmp_path / "segments.tsv").write_text(SEGMENTS)
    directory = tmp_path / "results"
    mutaprint.count(tmp_path / "segments.tsv").save(directory)
    for _ in range(2):
        result = mutaprint.fit(directory, signatures=make_catalogue("CN48"), method="nnls")
        result.save(directory, report=False)
        assert result.samples["mutations"].to_dict() == {"T": 2}


@pytest.mark.parametrize(
    ("count_type", "catalogue_type", "expected"),
    [("SBS384", "SBS288", "SBS288"), ("SBS288", "SBS384", "SBS288"), ("SBS384", "SBS192", "SBS192")],
)
def test_strands_decide_between_signatures_with_one_spectrum(count_type, catalogue_type, expected):
    def make_table(type_name):
        channels = pd.Index(MUTATION_TYPES[type_name].channels)
        return pd.DataFrame({strand: 10 * channels.str.startswith(strand) for strand in "TU"}, channels)

    result = mutaprint.fit(make_table(count_type), signatures=make_table(catalogue_type), method="nnls")
    assert result.mutation_type.name == expected
    np.testing.assert_allclose(result.exposures, np.eye(2), atol=0.01)
