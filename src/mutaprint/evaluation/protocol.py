"""The SuRe paper's evaluation protocol: every method is scored on the same downsampled genomes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from mutaprint.evaluation.methods import EvaluatedMethod
from mutaprint.evaluation.scoring import compute_sample_errors, tabulate_bias, tabulate_scores
from mutaprint.schema.count_matrix import CountMatrix
from mutaprint.schema.mutation_types import MutationType
from mutaprint.training.downsampling import ALL_MUTATIONS, Depth, draw_replicates
from mutaprint.training.labelled_cohort import LabelledCohort


@dataclass(frozen=True)
class EvaluationProtocol:
    cohort: LabelledCohort
    mutation_type: MutationType
    signatures: tuple[str, ...]
    """The columns of `cohort.shares`."""
    depths: tuple[Depth, ...]
    max_repeats: int | None
    seed: int

    def draw_replicates(self, depth: Depth) -> tuple[np.ndarray, list[str]]:
        """The counts (repeats, samples, channels), and an id for each replicate."""
        replicates = draw_replicates(self.cohort.counts, depth, self.max_repeats, self.seed)
        sample_ids = self.cohort.sample_ids.tolist()
        if depth == ALL_MUTATIONS:
            return replicates, sample_ids
        repeats = range(1, len(replicates) + 1)
        return replicates, [
            f"{sample_id}_m{depth}_r{repeat}" for repeat in repeats for sample_id in sample_ids
        ]

    def build_replicate_matrix(self) -> CountMatrix:
        """The replicates of every depth."""
        replicates, ids = zip(*map(self.draw_replicates, self.depths), strict=True)
        counts = np.concatenate(replicates).reshape(-1, len(self.mutation_type.channels))
        return CountMatrix(self.mutation_type, tuple(name for names in ids for name in names), counts)

    def score_method(self, method: EvaluatedMethod, depth: Depth) -> list[tuple[pd.DataFrame, pd.DataFrame]]:
        """Rows of scores.tsv and of bias.tsv, for each of the method's estimates."""
        replicates, replicate_ids = self.draw_replicates(depth)
        tables = []
        for name, shares in method.predict_shares(replicates, replicate_ids).items():
            signatures = list(dict.fromkeys([*self.signatures, *shares.columns]))
            has_prediction = shares.notna().all(axis=1).to_numpy()[:, None]
            predicted = shares.reindex(columns=signatures, fill_value=0).to_numpy(float)
            predicted = np.where(has_prediction, predicted, np.nan).reshape(*replicates.shape[:2], -1)
            true_shares = np.pad(self.cohort.shares, ((0, 0), (0, len(signatures) - len(self.signatures))))
            errors = compute_sample_errors(predicted, true_shares)
            scores = tabulate_scores(errors, self.cohort, self.seed)
            bias = tabulate_bias(errors, self.cohort, signatures, self.seed)
            for table, column_index in ((scores, 2), (bias, 1)):
                table.insert(0, "method", name)
                table.insert(column_index, "mutations", str(depth))
            tables.append((scores, bias))
        return tables
