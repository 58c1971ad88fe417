"""Small results with known content, for the tests of reports."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd

import mutaprint
from mutaprint.schema.mutation_types import MUTATION_TYPES

MARKUP_NAMES = [
    "<b>bold</b>",
    "</script><script>window.injected=1</script>",
    '"><img src=x onerror="window.injected=1">',
    "<!--<script>",
    "{{ 7 * 7 }} {name}",
    "$\\frac{$",
    "../../escape",
    "a&b=c#d+e%20",
    "007",
    "__proto__",
    "試料 ü",
]


def simulate_signatures(type_name, names=("SBS1", "SBS12", "SBS3")):
    channels = MUTATION_TYPES[type_name].channels
    profiles = np.random.default_rng(0).dirichlet(np.full(len(channels), 0.2), len(names))
    return pd.DataFrame(profiles.T, pd.Index(channels, name="MutationType"), list(names))


def fit_simulated(samples, type_name="SBS96", *, tissues=("breast", "lung"), signatures=None, empty=()):
    """An NNLS fit. Sample i is signature i modulo their number, with 1000 + i mutations unless in `empty`."""
    signatures = simulate_signatures(type_name) if signatures is None else signatures
    indices = np.arange(len(samples))
    totals = np.where(np.isin(samples, empty), 0, 1000 + indices)
    profiles = signatures.to_numpy().T[indices % signatures.shape[1]] * (1 - 1e-9)
    counts = pd.DataFrame(np.random.default_rng(1).multinomial(totals, profiles).T, signatures.index, samples)
    sheet = pd.DataFrame({"tissue": np.resize(tissues, len(samples))}, pd.Index(samples, name="sample"))
    return mutaprint.fit(counts, signatures=signatures, samples=sheet, method="nnls")


def assemble_result(*fits, findings=None, variants=None, strand_bias=None, warnings=()):
    """The tables that a report reads, from separate fits of the same samples."""
    return SimpleNamespace(
        classes={index: fit for index, fit in enumerate(fits)},
        run=replace(fits[0].run, warnings=list(warnings)),
        findings=fits[0].findings if findings is None else findings,
        variants=variants,
        strand_bias=strand_bias,
    )


def set_flags(fit, flags_by_sample):
    flags = pd.Series(flags_by_sample).reindex(fit.samples.index).fillna(fit.samples["flags"])
    return replace(fit, samples=fit.samples.assign(flags=flags))


def build_findings(calls_by_sample):
    """A findings table from each sample's (hrd, mmrd) calls."""
    probabilities = {"detected": 0.97, "inconclusive": 0.4, "not_detected": 0.002}
    rows = [
        (sample, process, call, probabilities[call], 0.31, f"{100 + index} supporting mutations")
        for index, (sample, calls) in enumerate(calls_by_sample.items())
        for process, call in zip(("hrd", "mmrd"), calls, strict=True)
    ]
    return pd.DataFrame(rows, columns=["sample", "process", "call", "probability", "share", "evidence"])
