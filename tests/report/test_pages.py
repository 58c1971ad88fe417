import ntpath
import re
from dataclasses import replace
from itertools import product
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markupsafe import Markup
from report_inputs import (
    MARKUP_NAMES,
    assemble_result,
    build_findings,
    fit_simulated,
    set_flags,
    simulate_signatures,
)

from mutaprint import UsageError
from mutaprint.report import chart_files, figures, table
from mutaprint.report.evaluate import build_score_curves, write_evaluation_report
from mutaprint.report.fit.files import write_fit_report
from mutaprint.report.fit.run_warnings import select_sample_warnings
from mutaprint.report.formatting import format_list, make_file_stems
from mutaprint.report.notebook import render_fit_summary


def read_text(path):
    """A static page's visible text."""
    return Markup(path.read_text(encoding="utf-8").partition("<body>")[2]).striptags()


@pytest.fixture(scope="module")
def report_directory(cohort, tmp_path_factory):
    directory = tmp_path_factory.mktemp("cohort")
    write_fit_report(directory, cohort, sample_reports=True)
    return directory


def test_sample_pages_have_no_script_and_no_other_sample(report_directory):
    paths = list((report_directory / "reports").iterdir())
    assert len(paths) == 30
    for path in paths:
        html = path.read_text(encoding="utf-8")
        assert set(re.findall(r"PT\d+", html)) == {path.stem} and "<script" not in html


def test_sample_page_leads_with_findings_and_warnings(report_directory):
    opening = read_text(report_directory / "reports/PT3.html").partition("Findings")[0]
    assert (
        "Detected: homologous recombination deficiency. Inconclusive: mismatch repair deficiency." in opening
    )
    assert "1,002; mainly assigned to SBS3" in opening and "explain this sample poorly" in opening
    assert "No process was detected." in read_text(report_directory / "reports/PT1.html")


def test_sample_warnings_exclude_anything_that_may_identify_another_patient():
    general = ["Counted 152 records with genotype 0/0.", "The assay's size is 1.2 Mb."]
    own = "Every record was skipped in 'P1'"
    private = [
        "No mutations in 'P1', 'P10'",
        "Excluded 'P99', which is not in the run",
        "P10: too many mutations",
        "smith.vcf: skipped 3 records",
        "calls/7: skipped 3 records",
        "jones: skipped 3 records",
    ]
    run = SimpleNamespace(warnings=[*general, own, *private], inputs={"in/jones": "sha256:0"})
    warnings = select_sample_warnings(run, ["P1", "P10", "P2"])
    assert warnings["P1"][:-1] == [*general, own] and "6 warnings" in warnings["P1"][-1]
    assert warnings["P2"][:-1] == general and "7 warnings" in warnings["P2"][-1]


def test_residual_spectrum_is_shown_for_flagged_samples(report_directory):
    assert ["residual spectrum" in read_text(report_directory / f"reports/PT{n}.html") for n in (3, 5)] == [
        True,
        False,
    ]


def test_cohort_page_opens_with_warnings_and_findings(report_directory):
    html = (report_directory / "report.html").read_text(encoding="utf-8")
    assert re.findall("<h2>(.*?)</h2>", html)[:2] == ["Warnings of this run", "Who has what"]
    assert "Every record was skipped in &#39;PT77&#39;" in html


def test_opening_claims_nothing_that_the_mutations_do_not_show(tmp_path):
    fit = set_flags(fit_simulated(["only"]), {"only": "mostly_prior"})
    write_fit_report(tmp_path, assemble_result(fit, findings=build_findings({"only": ["inconclusive"] * 2})))
    opening = read_text(tmp_path / "report.html").partition("Findings")[0]
    assert "Every finding is inconclusive" in opening and "SBS1" not in opening


def test_assigned_signature_is_listed_however_small_its_expected_share(tmp_path):
    fit = fit_simulated(["only"])
    exposures = pd.DataFrame([[0.999, 0.001, 0]], fit.exposures.index, fit.exposures.columns)
    fit = replace(fit, exposures=exposures, assignment=exposures)
    write_fit_report(tmp_path, assemble_result(fit, warnings=["A warning on `<b>`"]))
    text = read_text(tmp_path / "report.html")
    assert "SBS12" in text and "SBS3" not in text and "A warning on <b>" in text


def test_samples_may_differ_between_mutation_types(tmp_path):
    fits = fit_simulated(["a", "b"]), fit_simulated(["b", "c"], "DBS78")
    write_fit_report(tmp_path, assemble_result(*fits), sample_reports=True, figures="svg")
    assert "(DBS78) Not in the input" in read_text(tmp_path / "reports/a.html")
    assert "(DBS78) 1,001 observed" in read_text(tmp_path / "reports/c.html")


@pytest.mark.parametrize(("sample_count", "signature_count"), [(1, 1), (2, 1), (61, 2)])
def test_smallest_fits_have_a_page(sample_count, signature_count, tmp_path):
    signatures = simulate_signatures("DBS78", [f"new {number}" for number in range(signature_count)])
    samples = [f"S{number}" for number in range(sample_count)]
    fits = [fit_simulated(samples, signatures=signatures, tissues=[""])]
    fits.append(replace(fits[0], samples=fits[0].samples.assign(mutations=0), counts=0 * fits[0].counts))
    write_fit_report(tmp_path, assemble_result(*fits))
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "new 0" in html and not re.search(r'[" >]nan[" <%]', html)


@given(
    st.lists(st.text() | st.sampled_from([*MARKUP_NAMES, "a", "A", "con", "NUL.x", ".", ".."]), unique=True)
)
def test_file_stems_are_portable_and_distinct(names):
    stems = make_file_stems(names)
    assert len({stem.lower() for stem in stems}) == len(names)
    for stem in stems:
        assert re.fullmatch(r"[\w+][\w.+-]{0,99}", stem, re.ASCII) and not ntpath.isreserved(f"{stem}.html")


def test_ordinary_ids_are_their_own_file_stems():
    names = ["PD4199a", "TCGA-A1-A0SB-01", "S1.kataegis", "007"]
    assert make_file_stems(names) == names


@pytest.mark.parametrize(
    ("items", "expected"), [("", ""), ("a", "a"), ("abc", "a, b and c"), ("abcd", "a, b and 2 more")]
)
def test_format_list(items, expected):
    assert format_list(list(items), 2) == expected


def test_table_stays_within_its_size_budget(monkeypatch):
    monkeypatch.setattr(table, "MAX_TABLE_BYTES", 5000)
    html = table.render_table(pd.DataFrame({"name": ["<" * 1000] * 100}), "names")
    assert len(html) < 5100 and '"total":100' in html


def test_evaluation_orders_depths_numerically(tmp_path):
    rows = product(["network", "<b>"], ["all", "breast", "lung"], ["all", "100", "3", "30"])
    scores = pd.DataFrame(rows, columns=["method", "tissue", "mutations"]).assign(samples=9)
    for measure in ("l1", "pearson"):
        scores = scores.assign(**{measure: 0.5, f"{measure}_lower": 0.4, f"{measure}_upper": np.nan})
    bias = scores.rename(columns={"tissue": "signature"}).iloc[:, :3].assign(bias=0.01, lower=0.0, upper=0.02)
    assert build_score_curves(scores).x.labels == ["3", "30", "100", "all"]
    result = SimpleNamespace(scores=scores, bias=bias, run=SimpleNamespace(warnings=["A warning"]))
    write_evaluation_report(tmp_path, result, report=True, figures="pdf")
    html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert html.count("<svg") == 6 and ">&lt;b&gt;<" in html and "A warning" in html
    assert [path.read_bytes()[:4] for path in (tmp_path / "figures").iterdir()] == [b"%PDF"] * 4


def test_stacked_bars_figure_keeps_the_colours_of_known_signatures():
    colours = []
    for shares in ({"SBS1": [9], "SBS3": [1]}, {"SBS1": [1], "SBS3": [9]}):
        collections = figures.stacked_bars(pd.DataFrame(shares)).axes[0].collections
        colours.append({bars.get_label(): bars.get_facecolor().tolist() for bars in collections})
    assert colours[0] == colours[1] and set(colours[0]) == {"SBS1", "SBS3"}


def test_sample_figure_is_in_data_units():
    fit = fit_simulated(["a", "b"], "DBS78")
    figure = figures.sample(fit, "a")
    heights = [path.vertices[:, 1].max() for path in figure.axes[0].collections[0].get_paths()]
    assert heights == fit.counts["a"].tolist()
    with pytest.raises(UsageError, match="no sample 'c'"):
        figures.sample(fit, "c")


def test_figures_carry_findings_and_flags(cohort, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(chart_files, "MAX_SAMPLE_FIGURES", 3)
    write_fit_report(tmp_path, cohort, report=False, figures="svg")
    texts = {path.stem: path.read_text(encoding="utf-8") for path in (tmp_path / "figures").iterdir()}
    assert len(texts) == 6 and "first 3 of 30" in caplog.text
    assert (
        "explain this sample poorly" in texts["sample.03.PT3"]
        and "Detected: homologous" in texts["sample.03.PT3"]
    )
    assert "Warning" not in texts["sample.01.PT1"] and "Warning: 2 samples." in texts["cohort.SBS96"]


def test_figure_names_are_safe_and_text_is_not_mathtext(tmp_path):
    result = assemble_result(fit_simulated(["$\\frac{$", "../../試料"], "DBS78"))
    write_fit_report(tmp_path, result, report=False, figures="svg")
    names = sorted(path.name for path in tmp_path.rglob("*.svg"))
    assert names == ["burden.svg", "cohort.DBS78.svg", "sample.01._frac_.svg", "sample.02._.svg"]
    assert "$\\frac{$" in (tmp_path / "figures" / names[2]).read_text(encoding="utf-8")


def test_notebook_summary_is_bounded_and_escaped():
    html = render_fit_summary("<i>", assemble_result(fit_simulated(MARKUP_NAMES), warnings=["<u>"]))
    assert "<svg" in html and "1 more row" in html and not re.search("<(script|img|i>|u>|b>bold)", html)
