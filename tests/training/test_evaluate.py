import numpy as np
import pandas as pd
import pytest
from simulated import simulate_labelled_cohort

import mutaprint
from mutaprint.evaluation.scoring import bootstrap_means

COUNTS, LABELS, SHEET = simulate_labelled_cohort(16)


def evaluate(**options):
    return mutaprint.evaluate(
        COUNTS, **{"exposures": LABELS, "samples": SHEET, "depths": [30, 300], **options}
    )


def get_pooled_scores(result):
    return result.scores.query("tissue == 'all'").set_index(["method", "mutations"])


def test_draws_follow_the_paper():
    counts, sheet = evaluate(method="tissue-mean", depths=[3, 7, 300]).draws()
    assert (counts.sum().value_counts() / 16).to_dict() == {3: 100, 7: 43, 300: 1, 3000: 1}
    assert sheet.loc["T002_m7_r43", "tissue"] == "skin" and (counts["T002_m300_r1"] <= COUNTS["T002"]).all()


@pytest.mark.parametrize("model", ["default", "pcawg"])
def test_network_scores_equal_those_of_fit_on_the_saved_draws(model):
    network = evaluate(method="network", model=model, repeats=2)
    counts, sheet = network.draws()
    fitted = mutaprint.fit(counts, samples=sheet, assay="downsampled", model=model)
    answers = {model: fitted.exposures * 50, f"{model} (assignment)": fitted.assignment}
    external = get_pooled_scores(evaluate(method="tissue-mean", answers=answers, repeats=2))
    for name in answers:
        pd.testing.assert_frame_equal(external.loc[name], get_pooled_scores(network).loc[name], atol=1e-4)


def test_default_model_warns_about_labels_in_the_published_catalogue():
    [warning] = evaluate(method="network", depths=[300]).run.warnings
    assert (
        "model=pcawg" in warning and not evaluate(method="network", model="pcawg", depths=[300]).run.warnings
    )


def test_scores_match_a_plain_calculation():
    guess = 80 * LABELS.iloc[::-1].set_axis(LABELS.index).assign(other=0.25)
    result, shares = evaluate(method="tissue-mean", answers={"guess": guess}), guess / 100
    truth, row = LABELS.assign(other=0.0), get_pooled_scores(result).loc["guess", "all"]
    assert row["l1"] == pytest.approx((shares - truth).abs().sum(axis=1).mean(), abs=1e-5)
    assert row["pearson"] == pytest.approx(shares.corrwith(truth, axis=1).mean(), abs=1e-5)
    assert row["l1_lower"] < row["l1"] < row["l1_upper"]
    assert result.bias.query("method == 'guess'").set_index("signature").loc[
        "other", "bias"
    ] == pytest.approx(0.2)


def test_baseline_leaves_out_the_scored_patient():
    mean = pd.DataFrame(
        [
            LABELS[(SHEET["tissue"] == row.tissue) & (SHEET["patient"] != row.patient)].mean()
            for row in SHEET.itertuples()
        ]
    )
    expected = np.abs(mean.to_numpy() - LABELS.to_numpy()).sum(axis=1).mean()
    assert get_pooled_scores(evaluate(method="tissue-mean"))["l1"].tolist() == pytest.approx(
        [expected] * 3, abs=1e-5
    )


def test_every_method_is_invariant_to_jobs():
    one, two = (evaluate(method="bayes,mix,nnls", depths=[30], repeats=2, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.scores, two.scores)
    errors = get_pooled_scores(one)["l1"].unstack()
    assert len(errors) == 4 and (errors["all"] < errors["30"]).all()


def test_tissue_candidates_reduce_the_error():
    own, every = (
        get_pooled_scores(evaluate(method="nnls", candidates=choice))["l1"] for choice in ("tissue", "all")
    )
    assert own["nnls", "30"] < every["nnls", "30"]


def test_copies_of_a_patient_do_not_narrow_the_interval():
    values, patients = np.random.default_rng(0).random((30, 1)), np.arange(30)
    assert np.allclose(
        bootstrap_means(values, patients, 0), bootstrap_means(values.repeat(4, axis=0), patients.repeat(4), 0)
    )
