"""The default SBS96 network's artefact and process outputs, on simulated counts."""

import numpy as np
import pytest

from mutaprint.common.arrays import normalize_rows
from mutaprint.fitting.neural.inference import fit_network
from mutaprint.fitting.observations import build_observations
from mutaprint.io.model_files import load_model
from mutaprint.resources.assays import get_named_assay
from mutaprint.resources.models import get_bundled_model_path
from mutaprint.schema.assay import Preservation

MODEL = load_model(get_bundled_model_path("SBS96"))
SAMPLE_COUNT = 20
COLORECTAL = {"SBS1": 0.25, "SBS5": 0.4, "SBS18": 0.15, "SBS40": 0.2}


def draw_counts(probabilities, total):
    return np.random.default_rng(total).multinomial(total, normalize_rows(probabilities), SAMPLE_COUNT)


def draw_mutations(shares, total):
    return draw_counts(
        np.array(list(shares.values())) @ MODEL.profiles[MODEL.get_signature_indices(shares)], total
    )


def fit(counts, assay, tissue="colorectal", preservation=Preservation.UNKNOWN):
    tissues, assays = np.full(len(counts), tissue), [get_named_assay(assay)]
    observations = build_observations(counts, MODEL.mutation_type, tissues, assays, tables=MODEL.assay_tables)
    observations.preservation[:] = preservation
    return fit_network(observations, MODEL, jobs=1)


@pytest.mark.parametrize("name", MODEL.artefact_spectra)
def test_artefacts_are_quantified_and_excluded_from_the_shares(name):
    own = draw_mutations(COLORECTAL, 6000)
    artefacts = draw_counts(MODEL.artefact_spectra[name], 9000)
    clean, contaminated = fit(own, "genome"), fit(own + artefacts, "genome")
    assert (clean.p_artefacts < 0.1).all() and (contaminated.p_artefacts > 0.9).all()
    assert contaminated.artefact_fractions[name].mean() == pytest.approx(0.6, abs=0.1)
    assert np.abs(contaminated.artefact_counts - artefacts).sum() < 0.25 * artefacts.sum()
    assert np.abs(contaminated.exposures - clean.exposures).sum(axis=1).mean() < 0.35


def test_artefact_fractions_add_up_to_the_artefact_counts():
    counts = 0.8 * (
        draw_mutations(COLORECTAL, 10) + draw_counts(MODEL.artefact_spectra["formalin_unrepaired"], 20)
    )
    estimate = fit(counts, "msk-impact468")
    assert (estimate.artefact_counts <= counts.astype(np.float32)).all()
    assert sum(estimate.artefact_fractions.values()) * 24 == pytest.approx(
        estimate.artefact_counts.sum(axis=1), rel=1e-4
    )


def test_no_mutations_give_no_artefacts():
    estimate = fit(np.zeros((1, 96), int), "msk-impact468")
    assert estimate.p_artefacts == 0 and sum(estimate.artefact_fractions.values()) == 0


def test_preservation_orders_the_formalin_fraction():
    counts = draw_mutations(COLORECTAL, 5) + draw_counts(MODEL.artefact_spectra["formalin_repaired"], 8)
    frozen, unknown, ffpe = (
        fit(counts, "msk-impact468", preservation=value).artefact_fractions["formalin_repaired"].mean()
        for value in (Preservation.FROZEN, Preservation.UNKNOWN, Preservation.FFPE)
    )
    assert frozen < 1e-6 < unknown < ffpe


def test_formalin_on_a_panel_is_not_mismatch_repair_deficiency():
    own = draw_mutations(COLORECTAL, 6)
    formalin = fit(own + draw_counts(MODEL.artefact_spectra["formalin_repaired"], 30), "msk-impact468")
    deficient = fit(own + draw_mutations({"SBS15": 0.3, "SBS44": 0.7}, 30), "msk-impact468")
    assert formalin.processes["mmrd"].mean() < 0.15 and deficient.processes["mmrd"].mean() > 0.8


@pytest.mark.parametrize(
    ("process", "tissue", "shares"),
    [
        ("temozolomide", "brain", {"SBS11": 1}),
        ("platinum", "ovary", {"SBS31": 0.7, "SBS35": 0.3}),
        ("uv", "lung", {"SBS7a": 0.6, "SBS7b": 0.4}),
        ("pole", "breast", {"SBS10a": 0.5, "SBS10b": 0.5}),
        ("pold1", "colorectal", {"SBS10d": 1}),
        ("aristolochic_acid", "bladder", {"SBS22": 1}),
    ],
)
def test_process_is_found_on_a_panel_only_if_its_mutations_are_there(process, tissue, shares):
    background = draw_mutations({"SBS1": 0.2, "SBS5": 0.8}, 4)
    negative, positive = (
        fit(counts, "msk-impact468", tissue)
        for counts in (background, background + draw_mutations(shares, 60))
    )
    assert negative.processes[process].mean() < 0.2 and positive.processes[process].mean() > 0.7
