"""Tests of strand asymmetry in each sample: by substitution type, and by signature after a fit."""

import math
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
lazy import pandas as pd

from mutaprint.common.multiple_testing import adjust_benjamini_hochberg
from mutaprint.counting.classifiers import CLASSIFIERS
from mutaprint.counting.strands import StrandKind, get_strand_channels
from mutaprint.counting.substitutions import NO_CHANNEL
from mutaprint.io.tsv import write_rows
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import SBS96, SUBSTITUTIONS, MutationType

# Shrinks the reported counts of a poorly determined signature. An asymmetry of 0.33 is a ratio of 2.
ASYMMETRY_PRIOR_SD = 0.33
# Keeps the normal equations solvable where signatures are collinear, and leaves those with no power.
_RIDGE_PENALTY = 1e-6
_SUBSTITUTION_OF_CHANNEL = np.array(
    [[name in channel for name in SUBSTITUTIONS] for channel in SBS96.channels]
)

_log_gamma, _erfc = (np.vectorize(function, [float]) for function in (math.lgamma, math.erfc))


class StrandBiasTests(NamedTuple):
    """Each sample's tests of one strand kind at one resolution. The arrays are (sample, type)."""

    strand_kind: StrandKind
    resolution: str
    sample_ids: Sequence[str]
    types: Sequence[str]
    counts: tuple[np.ndarray, np.ndarray]
    """On each of the two strands of `strand_kind.compared`."""
    p_values: np.ndarray
    """NaN where there is no test."""


def compute_type_strand_bias(matrices: Mapping[str, CountMatrix]) -> list[StrandBiasTests]:
    """Exact binomial tests for the six substitutions, and for the channels of each stranded SBS matrix."""
    tests = []
    for strand_kind, matrix, parent, (first, second) in _find_strand_counts(matrices, SBS96):
        levels = [(parent.name, parent.channels, (first, second))]
        if parent == SBS96:
            levels.insert(
                0,
                (
                    "SBS6",
                    SUBSTITUTIONS,
                    (first @ _SUBSTITUTION_OF_CHANNEL, second @ _SUBSTITUTION_OF_CHANNEL),
                ),
            )
        tests += [
            StrandBiasTests(
                strand_kind, name, matrix.sample_ids, types, counts, compute_binomial_p_values(*counts)
            )
            for name, types, counts in levels
        ]
    return tests


def compute_signature_strand_bias(
    matrices: Mapping[str, CountMatrix],
    mutation_type: MutationType,
    signature_names: Sequence[str],
    profiles: np.ndarray,
    sample_ids: Sequence[str],
    exposures: np.ndarray,
) -> list[StrandBiasTests]:
    """Test each signature that has exposure in a sample. Empty if no matrix has strands of `mutation_type`.

    `profiles` is (signature, channel of `mutation_type`), and `exposures` is (sample, signature).
    """
    tests, root = [], mutation_type.root
    root_profiles = mutation_type.collapse(profiles, root)
    for strand_kind, matrix, parent, (first, second) in _find_strand_counts(matrices, root):
        if parent != root:
            continue
        row_of_sample = {name: row for row, name in enumerate(matrix.sample_ids)}
        results = np.full((3, *exposures.shape), np.nan)
        for index, name in enumerate(sample_ids):
            if (row := row_of_sample.get(name)) is None:
                continue
            active = np.flatnonzero(exposures[index] > 0)
            expected = exposures[index, active, None] * root_profiles[active]
            results[:, index, active] = estimate_signature_asymmetry(first[row], second[row], expected)
        counts = results[0].round(1), results[1].round(1)
        tests.append(
            StrandBiasTests(strand_kind, "signature", sample_ids, signature_names, counts, results[2])
        )
    return tests


def compute_binomial_p_values(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two-sided exact tests of `first` among `first + second` at probability 0.5."""
    # Importing scipy.special would take longer than counting a million records.
    total, minimum = (first + second).astype(np.int64), np.minimum(first, second)
    pairs, inverse = np.unique((total << 32 | minimum).ravel(), return_inverse=True)
    n, k = pairs >> 32, pairs & 0xFFFFFFFF
    log_pmf = _log_gamma(n + 1) - _log_gamma(k + 1) - _log_gamma(n - k + 1) - n * math.log(2)
    # The lower tail over the probability of k, summed downwards until the terms vanish.
    tail, term, rows = np.ones(len(pairs)), np.ones(len(pairs)), np.arange(len(pairs))
    while rows.size:
        term *= k / (n - k + 1)
        tail[rows] += term
        is_open = term > np.finfo(float).eps
        rows, term, n, k = rows[is_open], term[is_open], n[is_open], k[is_open] - 1
    p_values = 2 * np.exp(log_pmf) * tail
    return np.where(total - 2 * minimum <= 1, 1.0, p_values[inverse].reshape(total.shape))


def estimate_signature_asymmetry(
    first: np.ndarray, second: np.ndarray, expected: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each signature's mutations on the two strands, and the p-value of their difference.

    `expected` is (signature, channel). With r the signatures' responsibilities for a channel and n its count,
    E[first - second] = n r'b. The asymmetries b are fitted jointly by weighted least squares, so one
    signature's bias is not credited to another in the same channels. The Wald test takes the variance to be
    n, which is its upper bound. The counts use the posterior mean of b under a normal prior;
    the test does not.
    """
    responsibilities = expected / np.maximum(expected.sum(axis=0), np.finfo(float).tiny)
    weighted = responsibilities * (first + second)
    information, score = weighted @ responsibilities.T, responsibilities @ (first - second)
    identity = np.eye(len(expected))
    covariance = np.linalg.inv(information + _RIDGE_PENALTY * identity)
    p_values = _erfc(np.abs(covariance @ score) / np.sqrt(2 * np.diag(covariance)))
    asymmetry = np.linalg.solve(information + identity / ASYMMETRY_PRIOR_SD**2, score)
    totals, first_share = weighted.sum(axis=1), (1 + asymmetry.clip(-1, 1)) / 2
    return totals * first_share, totals * (1 - first_share), p_values


def build_strand_bias_columns(tests: Sequence[StrandBiasTests]) -> dict[str, np.ndarray]:
    """The columns of strand_bias.tsv. q is Benjamini-Hochberg's, within one sample, strand and resolution."""
    count_names = dict.fromkeys(name for test in tests for _, name in test.strand_kind.compared)
    parts = []
    for test in tests:
        samples, types = rows = np.nonzero(~np.isnan(test.p_values))
        first, second = (counts[rows] for counts in test.counts)
        with np.errstate(divide="ignore", invalid="ignore"):
            ratio = first / second
        parts.append(
            {
                "sample": np.array(test.sample_ids, object)[samples],
                "strand": np.repeat(np.array(test.strand_kind.name, object), len(samples)),
                "resolution": np.repeat(np.array(test.resolution, object), len(samples)),
                "type": np.array(test.types, object)[types],
                **dict.fromkeys(count_names, np.full(len(samples), np.nan)),
                **{
                    name: counts
                    for (_, name), counts in zip(test.strand_kind.compared, (first, second), strict=True)
                },
                "ratio": ratio,
                "p": test.p_values[rows],
                "q": adjust_benjamini_hochberg(test.p_values)[rows],
            }
        )
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def build_strand_bias_table(tests: Sequence[StrandBiasTests]) -> pd.DataFrame | None:
    """strand_bias.tsv as a table, or None if there are no tests."""
    return pd.DataFrame(build_strand_bias_columns(tests)) if tests else None


def write_strand_bias(tests: Sequence[StrandBiasTests], path: Path) -> None:
    """Write strand_bias.tsv without importing pandas."""
    columns = build_strand_bias_columns(tests)
    write_rows(list(columns), zip(*map(_to_cells, columns.values()), strict=True), path)


def _to_cells(column: np.ndarray) -> list[object]:
    """A count column is float where it has gaps or estimates. Its whole numbers are still written as such."""
    cells = column.astype(object)
    if column.dtype.kind == "f":
        is_whole = np.isfinite(column) & (column == column.round())
        cells[is_whole], cells[np.isnan(column)] = column[is_whole].astype(np.int64), None
    return cells.tolist()


def _find_strand_counts(
    matrices: Mapping[str, CountMatrix], root: MutationType
) -> Iterator[tuple[StrandKind, CountMatrix, MutationType, list[np.ndarray]]]:
    """For each strand kind and parent type, the counts on the two strands as (sample, parent channel)."""
    seen = set()
    # A source precedes the type that splits its bidirectional mutations, and so is the one that is used.
    for name, classifier in CLASSIFIERS.items():
        strand_kind, parent = classifier.strand_kind, classifier.mutation_type.parent
        if (
            name in matrices
            and strand_kind
            and parent
            and parent.root == root
            and (strand_kind, parent) not in seen
        ):
            seen.add((strand_kind, parent))
            columns = [
                get_strand_channels(classifier.mutation_type, prefix) for prefix, _ in strand_kind.compared
            ]
            counts = [matrices[name].counts[:, indices] * (indices != NO_CHANNEL) for indices in columns]
            yield strand_kind, matrices[name], parent, counts
