import pandas as pd
import pytest
from simulated import read_table, simulate_sample

import mutaprint

FLAT = {"SBS1": 0.1, "SBS3": 0.3, "SBS5": 0.6}
POLE = {"SBS10a": 0.45, "SBS10b": 0.45, "SBS28": 0.1}


def simulate_cohort(depths, shares=FLAT, prefix="S"):
    return pd.concat(
        [simulate_sample(depth, seed=n, name=f"{prefix}{n}", **shares) for n, depth in enumerate(depths)],
        axis=1,
    )


@pytest.mark.parametrize(
    ("depths", "assay", "expected"),
    [
        ([7599], "msk-impact468", "7,599 substitutions, a burden of 6,229 .* a genome"),
        ([7599], "exome", "a genome"),
        ([3000] * 12, "exome", "a genome"),
        ([90] * 12, "tso500", "an exome"),
        ([5], "genome", "a panel"),
        ([45] * 12, "genome", "an exome"),
        ([4] * 12, "exome", "a panel"),
    ],
)
def test_contradicted_assay_is_an_error_that_can_be_overridden(depths, assay, expected):
    counts = simulate_cohort(depths)
    with pytest.raises(mutaprint.InputError, match=f"{expected}.*allow_assay_mismatch"):
        mutaprint.fit(counts, assay=assay, method="nnls")
    assert len(mutaprint.fit(counts, assay=assay, method="nnls", allow_assay_mismatch=True).samples) == len(
        depths
    )


@pytest.mark.parametrize(("assay", "depth"), [("msk-impact468", 600), ("exome", 20_000)])
def test_cohort_of_hypermutated_tumours_passes(assay, depth):
    samples = mutaprint.fit(simulate_cohort([depth] * 12, POLE), assay=assay, method="nnls").samples
    assert not samples["flags"].str.contains("assay_mismatch").any()


def test_one_genome_among_panels_is_flagged_and_named():
    result = mutaprint.fit(simulate_cohort([4, 6, 0, 9000, 12]), assay="msk-impact", method="nnls")
    assert result.samples["flags"].str.contains("assay_mismatch").tolist() == [
        False,
        False,
        False,
        True,
        False,
    ]
    assert any("'S3'" in warning for warning in result.run.warnings)


@pytest.mark.parametrize(
    ("cohort", "column", "assay"),
    [
        ("atlas", "cancer_type", "genome"),
        ("tcga-exomes", "cancer_type", "exome"),
        ("panels/msk-impact", "tissue", "msk-impact"),
    ],
)
def test_every_public_cancer_type_passes(shared_data, cohort, column, assay):
    from mutaprint.fitting.assay_checks import check_assay_burden
    from mutaprint.resources.assays import ASSAYS

    counts, sheet = (read_table(shared_data / cohort / name) for name in ("SBS96.tsv.gz", "samples.tsv"))
    for sample_ids in sheet.groupby(column).groups.values():
        assert check_assay_burden(counts[sample_ids].to_numpy().T, ASSAYS[assay]).contradiction is None
