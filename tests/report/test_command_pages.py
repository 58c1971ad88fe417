"""The pages and notebook summaries of real results."""

from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
from markupsafe import Markup
from report_inputs import assemble_result, fit_simulated, simulate_signatures

import mutaprint
from mutaprint.report import figures
from mutaprint.report.count import write_count_report
from mutaprint.report.fit.files import write_fit_report

INPUT_DIRECTORY = Path(__file__).parents[1] / "golden" / "inputs"


def save_page(result, directory):
    result.save(directory)
    return (directory / "report.html").read_text(encoding="utf-8")


def test_discovery_page_states_the_rank_and_the_dropped_candidates(tmp_path):
    result = mutaprint.discover(INPUT_DIRECTORY / "genomes.tsv", rank=3, restarts=2, jobs=1)
    dropped = pd.DataFrame({"reason": ["supported by one sample"] * 2}, ["candidate1", "candidate2"])
    html = save_page(replace(result, dropped=dropped), tmp_path / "out")
    expected = "The chosen rank is 3. Dropped: 2 candidates. 2 candidates: supported by one sample"
    assert expected in Markup(html).striptags()
    assert html.count('data-name="interval"') == result._repr_html_().count("<svg") == 3


def test_experiment_page_names_the_groups_that_differ(tmp_path):
    background, excess = simulate_signatures("SBS96", ["background", "excess"]).to_numpy().T
    groups = np.repeat(["control", "inert", "mutagen"], [6, 3, 3])
    means = 500 * background[:, None] + np.outer(excess, 800 * (groups == "mutagen"))
    samples = pd.Index([f"S{index}" for index in range(len(groups))], name="sample")
    counts = pd.DataFrame(
        np.random.default_rng(0).poisson(means), simulate_signatures("SBS96").index, samples
    )
    sheet = pd.DataFrame({"agent": groups}, samples)
    result = mutaprint.discover(counts, samples=sheet, group_by="agent", control="control")
    assert "Different from the controls at q ≤ 0.05: mutagen." in save_page(result, tmp_path / "out")
    axes = figures.plot_group_excess(result.group_tests).axes[0]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["mutagen", "inert"]


def test_tissue_average_is_shown_only_if_it_comes_from_reference_genomes(tmp_path):
    counts = (2000 * simulate_signatures("SBS96", ["only"])).round().astype(int)
    pages = {
        method: save_page(mutaprint.fit(counts, tissue="breast", method=method), tmp_path / method)
        for method in ("network", "nnls")
    }
    assert "Tissue average" in pages["network"] and "issue average" not in pages["nnls"]


@pytest.fixture
def variants():
    table = {"sample": ["PT1.kataegis", "PT1.dispersed", "PT2.dispersed"], "distance": [20, 1e5, 1e6]}
    return pd.DataFrame(table).assign(
        source_sample=["PT1", "PT1", "PT2"],
        stratum=["kataegis", "dispersed", "dispersed"],
        chromosome="1",
        position=[1e6, 2e6, 3e6],
        channel="T[C>T]A",
    )


@pytest.fixture
def strand_bias():
    table = {"sample": ["PT1.dispersed", "PT2.dispersed"], "transcribed": [90, 10], "q": [1e-9, 1]}
    return pd.DataFrame(table).assign(strand="transcription", resolution="SBS6", type="C>A", untranscribed=10)


def test_sample_page_has_only_its_own_rainfall_and_strand_bias(variants, strand_bias, tmp_path):
    fit = fit_simulated(variants["sample"].tolist())
    write_fit_report(
        tmp_path, assemble_result(fit, variants=variants, strand_bias=strand_bias), sample_reports=True
    )
    html = unquote((tmp_path / "reports/PT1.dispersed.html").read_text(encoding="utf-8"))
    assert "Rainfall plot of PT1" in html and "C&gt;A, transcribed: 90" in html and "PT2" not in html


def test_count_page_and_figures_have_each_sample(variants, strand_bias, tmp_path):
    write_count_report(tmp_path, fit_simulated(["a"]).run, variants, strand_bias, figures="svg")
    html = (tmp_path / "count.html").read_text(encoding="utf-8")
    assert html.count("<svg") == len(list((tmp_path / "figures").iterdir())) == 4
    assert html.count(">*</text>") == 1
    with pytest.raises(mutaprint.UsageError, match="no distances for sample 'PT3'"):
        figures.plot_rainfall(variants, "PT3")


def test_results_display_in_a_notebook_with_a_chart_and_a_table(monkeypatch):
    monkeypatch.chdir(INPUT_DIRECTORY)
    labelled = {"exposures": "labels.tsv", "samples": "samples.tsv"}
    results = [
        mutaprint.count("calls", genome="genome.fa"),
        mutaprint.fit("calls", genome="genome.fa"),
        mutaprint.compare("signatures.tsv"),
        mutaprint.associate("labels.tsv", samples="clinical.tsv"),
        mutaprint.evaluate("genomes.tsv", **labelled, depths=[10], repeats=1),
    ]
    for result in results:
        html = result._repr_html_()
        assert "<svg" in html and "<table" in html and "<script" not in html and len(html) < 200_000
