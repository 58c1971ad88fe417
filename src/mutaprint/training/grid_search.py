"""Grid search: train one model for each combination of hyperparameters."""

from dataclasses import replace
from functools import partial
from itertools import product
from os import PathLike

import pandas as pd

from mutaprint.common.errors import UsageError
from mutaprint.common.parallel import run_tasks
from mutaprint.schema.model import Model
from mutaprint.training.hyperparameters import Grid
from mutaprint.training.labelled_cohort import LabelledCohort
from mutaprint.training.loop import DivergenceError, TrainingOutcome, run_training


def run_grid_search(
    model: Model,
    grid: Grid,
    training: LabelledCohort,
    validation: LabelledCohort,
    *,
    checkpoint_directory: str | PathLike[str] | None,
    jobs: int | None,
    scheduler: str | None,
) -> tuple[TrainingOutcome, pd.DataFrame]:
    """The outcome with the lowest validation loss, and a table of every combination's loss."""
    points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    models = [replace(model, config=replace(model.config, **point)) for point in points]
    train_model = partial(_train_unless_divergent, training, validation, checkpoint_directory)
    outcomes = run_tasks(train_model, models, label="Searching", jobs=jobs, scheduler=scheduler)
    best, rows = None, []
    for point, outcome in zip(points, outcomes, strict=True):
        rows.append(point | (outcome.model.validation if outcome else {}))
        if outcome and (best is None or outcome.model.validation["loss"] < best.model.validation["loss"]):
            best = outcome
    if best is None:
        raise UsageError("training diverged at every point of the grid: lower `learning_rate`")
    return best, pd.DataFrame(rows)


def _train_unless_divergent(
    training: LabelledCohort,
    validation: LabelledCohort,
    checkpoint_directory: str | PathLike[str] | None,
    model: Model,
) -> TrainingOutcome | None:
    try:
        return run_training(model, training, validation, checkpoint_directory)
    except DivergenceError:
        return None
