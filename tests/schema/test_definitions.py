import numpy as np
import pandas as pd
import pytest

from mutaprint import InputError, UsageError
from mutaprint.io.model_files import load_model
from mutaprint.resources import assays
from mutaprint.resources.models import get_bundled_model_path
from mutaprint.resources.tissues import get_standard_tissue, group_tissues, match_tissue
from mutaprint.schema.mutation_types import DBS78, MUTATION_TYPES, SBS96, TRINUCLEOTIDES

TABLES = assays.load_assay_tables()
TISSUES = load_model(get_bundled_model_path("SBS96")).tissues


@pytest.mark.parametrize("name", ["SBS96", "SBS1536", "DBS78", "ID83"])
def test_channels_are_in_sigprofilers_order(shared_data, name):
    assert (
        tuple(pd.read_csv(shared_data / f"atlas/{name}.tsv.gz", sep="\t", usecols=[0]).iloc[:, 0])
        == MUTATION_TYPES[name].channels
    )


@pytest.mark.parametrize("name", ["Breast", "BRCA", "TCGA-BRCA", "Breast-AdenoCA", "IDC", " breast "])
def test_names_of_one_tissue(name):
    assert match_tissue(name, TISSUES, "sheet") == group_tissues([name])[name] == "breast"


@pytest.mark.parametrize(("sheet", "column"), [("atlas", "cancer_type"), ("panels/msk-impact", "oncotree")])
def test_public_cohorts_names(shared_data, sheet, column):
    table = pd.read_csv(shared_data / sheet / "samples.tsv", sep="\t", keep_default_na=False)
    assert table[column].map(get_standard_tissue).tolist() == table["tissue"].tolist()


def test_other_cancers_and_misspellings():
    assert [match_tissue(name, TISSUES, "sheet") for name in ("CUP", "MESO", "unknown")] == [None, None, ""]
    with pytest.raises(
        InputError, match=r"sheet: unknown tissue 'brest'; the nearest are 'breast'.*'unknown'"
    ):
        match_tissue("brest", TISSUES, "sheet")


def test_custom_groups_are_not_merged():
    assert len(set(group_tissues(["liver-treated", "liver-control", "Liver-Control"]).values())) == 2


def test_assay_names():
    assert assays.get_named_assay("IMPACT468") == assays.get_named_assay("MSK-IMPACT468")
    assert TABLES.compute_genome_fraction(assays.get_named_assay("panel", 2.859)) == pytest.approx(0.001)
    for name, size in (("panel", None), ("panel", -1), ("downsampled", 1), ("impakt", None)):
        with pytest.raises(UsageError):
            assays.get_named_assay(name, size)


def test_coding_sequence_is_rich_in_cpg():
    exome = assays.ASSAYS["exome"]
    assert TABLES.compute_opportunity(exome, SBS96)[SBS96.channels.index("A[C>T]G")] > 2
    assert TABLES.compute_opportunity(exome, DBS78)[DBS78.channels.index("CG>TA")] > 2
    assert (TABLES.compute_opportunity(assays.ASSAYS["genome"], SBS96) == 1).all()


def test_exact_contexts_override_the_exome_composition():
    counts = [1e6 if context == "ATA" else 1e3 for context in TRINUCLEOTIDES]
    assert SBS96.channels[
        np.argmax(TABLES.compute_opportunity(assays.build_region_assay("own", 1, counts), SBS96))
    ][::2] in (
        "ATAA",
        "ATCA",
        "ATGA",
    )


def test_about_a_quarter_of_coding_changes_are_silent_and_mostly_transitions():
    shares = pd.Series(TABLES.silent_fractions)
    by_change = shares.groupby(shares.index.str[2:5]).mean()
    assert 0.18 < shares.mean() < 0.3
    assert set(by_change.nlargest(2).index) == {"C>T", "T>C"}


def test_kras_channels_have_the_highest_pancreatic_driver_rates():
    assert list(pd.Series(TABLES.driver_rates["pancreas"]).nlargest(2).index) == ["A[C>T]C", "A[C>A]C"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("DFCI-ONCOPANEL-3.1", "oncopanel-v3"), ("MSK-IMPACT-HEME-400", "impact-heme-400"), ("WXS", "exome")],
)
def test_genie_and_cbioportal_assay_ids(name, expected):
    assert assays.get_named_assay(name).name == expected


def test_drivers_are_expected_only_in_covered_genes():
    tert_channel, bladder = SBS96.channels.index("C[C>T]T"), list(TABLES.driver_rates).index("bladder")
    exome, panel = (
        TABLES.compute_uncovered_driver_rates(assays.ASSAYS[name], SBS96)
        for name in ("exome", "msk-impact468")
    )
    assert exome[bladder, tert_channel] == pytest.approx(0.57) and not panel.any()
