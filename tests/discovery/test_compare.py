import numpy as np
import pandas as pd
import pytest
from discovery.cohorts import load_signatures
from scipy.spatial.distance import cdist

import mutaprint
from mutaprint import InputError, UsageError
from mutaprint.resources.catalogues import load_profiles
from mutaprint.schema.mutation_types import SBS96, SBS1536, trim_outer_flanks

KNOWN = load_profiles(SBS96).to_frame()
SIGNATURES = pd.DataFrame(
    {
        "smoke": KNOWN["SBS4"],
        "both": 0.6 * KNOWN["SBS13"] + 0.4 * KNOWN["SBS17b"],
        "odd": np.random.default_rng(0).dirichlet(np.full(96, 0.2)),
    }
)


def test_cosines_are_scipys_whatever_the_row_order():
    similarity = mutaprint.compare(SIGNATURES.iloc[::-1]).similarity
    assert similarity.to_numpy() == pytest.approx(1 - cdist(SIGNATURES.T, KNOWN.T, "cosine"))


def test_known_mixture_and_new():
    result = mutaprint.compare(SIGNATURES)
    assert result.matches["status"].tolist() == ["known", "mixture", "new"]
    assert result.matches["cause"].tolist() == ["Tobacco smoking", "", ""]
    assert result.matches["parts"].tolist()[:2] == ["SBS4 (100%)", "SBS13 (60%) + SBS17b (40%)"]
    assert result.parts.groupby("signature")["share"].sum().tolist() == pytest.approx([1, 1, 1])
    assert result.overlap.iloc[0].tolist() == [
        3,
        1,
        KNOWN.shape[1],
        (result.similarity.loc["smoke"] >= 0.9).sum(),
    ]
    assert mutaprint.compare(SIGNATURES, threshold=0.7).matches.loc["both", "status"] == "known"


def test_sbs1536_is_collapsed_only_against_sbs96():
    expanded = (
        load_signatures(["SBS4"])
        .loc[list(map(trim_outer_flanks, SBS1536.channels))]
        .set_axis(SBS1536.channels)
    )
    after_a, after_c = (expanded.mul(expanded.index.str[0] == base, axis=0) for base in "AC")
    similarity = mutaprint.compare(after_a, reference=after_c).similarity
    assert similarity.loc["SBS4", ["SBS4", "reference 1: SBS4"]].tolist() == pytest.approx([1, 0])
    assert mutaprint.compare(SIGNATURES, reference=after_c, bundled=False).similarity.iloc[
        0, 0
    ] == pytest.approx(1)


def test_each_catalogue_gives_its_own_best_match(run_cli, tmp_path):
    SIGNATURES.to_csv(tmp_path / "signatures.csv")
    SIGNATURES[["odd"]].set_axis(["<i>agent"], axis=1).to_csv(tmp_path / "agents.tsv", sep="\t")
    options = ["--reference", tmp_path / "agents.tsv", "-o", tmp_path / "out"]
    assert run_cli("compare", tmp_path / "signatures.csv", *options).code == 0
    matches = pd.read_csv(tmp_path / "out" / "matches.tsv", sep="\t", index_col="signature")
    assert matches.loc["odd", ["match", "catalogue", "status"]].tolist() == ["<i>agent", "agents", "known"]
    assert matches.loc["odd", "cosine in mutaprint"] < 0.9
    assert "<i>agent" not in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_signature_that_shares_no_channel_with_any_reference_is_new():
    signatures = pd.DataFrame({"x": [1, 0, 0], "y": [0, 1, 1]}, list("abc"))
    matches = mutaprint.compare(signatures[["x"]], reference=signatures[["y"]]).matches
    assert matches.loc["x", ["cosine", "status", "parts"]].tolist() == [0, "new", ""]


def test_invalid_inputs_are_rejected():
    with pytest.raises(InputError, match="has DBS78 channels"):
        mutaprint.compare(SIGNATURES, reference=load_signatures(["DBS1"], "DBS78"))
    with pytest.raises(InputError, match="give `reference`"):
        mutaprint.compare(pd.DataFrame({"x": [1, 2]}, ["gain", "loss"]))
    with pytest.raises(UsageError, match="nothing to compare"):
        mutaprint.compare(SIGNATURES, bundled=False)


@pytest.mark.parametrize(("name", "known"), [("SBS1536.tsv.gz", 6), ("DBS78.tsv", 4), ("ID83.tsv", 4)])
def test_the_published_deepms_signatures(shared_data, name, known):
    path = shared_data / "signatures" / f"deepms2020.{name}"
    similarity = mutaprint.compare(path, reference="cosmic-3", bundled=False).similarity
    assert (similarity.max() >= 0.9).sum() == known
