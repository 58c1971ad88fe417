"""`mutaprint.train`: a refitting network from a labelled cohort."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mutaprint.api.labelled_cohort import (
    match_model_tissues,
    read_labelled_cohort,
    resolve_label_catalogue,
    select_split,
)
from mutaprint.api.models import ModelSource, is_bundled_model_name, load_bundled_model, resolve_model
from mutaprint.api.options import define_command, parse_names, to_list
from mutaprint.common.errors import InputError, UsageError, format_truncated_list
from mutaprint.fitting.neural.registry import DEFAULT_ARCHITECTURE, get_architecture
from mutaprint.io.grids import TableSource, describe_source
from mutaprint.io.matrices import align_counts, read_count_matrix
from mutaprint.io.provenance import Run, describe_run
from mutaprint.io.sample_sheets import SheetSource, list_sheet_files
from mutaprint.io.training_outputs import check_training_outputs, resolve_model_path, save_training_outputs
from mutaprint.resources.models import DEFAULT_MODEL
from mutaprint.schema.model import Model
from mutaprint.training.hyperparameters import build_hyperparameter_grid
from mutaprint.training.labelled_cohort import LabelledCohort, Partition
from mutaprint.training.model_initialization import create_untrained_model
from mutaprint.training.pipeline import finalize_model, partition_cohort
lazy from mutaprint.report.notebook import render_training_summary
lazy from mutaprint.report.training import render_loss_curve
lazy from mutaprint.training.grid_search import run_grid_search
lazy from mutaprint.training.loop import run_training  # Loads JAX, after invalid input is refused.

BUNDLED = "bundled"


@dataclass(frozen=True, eq=False, repr=False)
class TrainResult:
    model: Model
    history: pd.DataFrame
    """Each epoch's training and validation loss."""
    split: pd.DataFrame
    """Each sample's tissue, patient and partition."""
    search: pd.DataFrame | None
    """After a search, the validation loss of each setting."""
    run: Run

    def __repr__(self) -> str:
        metrics = self.model.validation
        errors = ", ".join(
            f"{metrics[f'validation_l1_{depth}']:.3f} at {depth}" for depth in (3, 30, 300, "all")
        )
        return (
            f"Kept epoch {metrics['best_epoch']} of {len(self.history)}. "
            f"Validation L1 error by mutations: {errors}."
        )

    def _repr_html_(self) -> str:
        return render_training_summary(repr(self), self.run, self.history)

    @staticmethod
    def check_output(path: Path, arguments: Mapping[str, Any] | None = None) -> Path:
        """The model file for this output path. The command calls it with its `arguments` before training."""
        arguments, model_path = arguments or {}, resolve_model_path(path)
        names = ("inputs", "exposures", "samples", "signatures", "from_model")
        input_paths = [Path(path) for name in names for path in to_list(arguments.get(name))]
        check_training_outputs(model_path, input_paths, has_search=bool(arguments.get("search")))
        return model_path

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model and, named after it, its loss curve and tables.

        Args:
            path: The model file to write, or a directory for model.safetensors.
        """
        companions = {
            "loss.svg": render_loss_curve(self.history),
            "loss.tsv": self.history,
            "split.tsv": self.split,
        }
        if self.search is not None:
            companions["search.tsv"] = self.search
        save_training_outputs(self.model, resolve_model_path(Path(path)), companions, self.run.input_paths)


@define_command()
def train(
    counts: TableSource,
    *,
    exposures: TableSource,
    samples: SheetSource | None = None,
    split: str | Sequence[str] | None = None,
    signatures: TableSource | None = None,
    recipe: str | None = None,
    ignore_tissue: bool = False,
    artefacts: bool = True,
    from_model: ModelSource | None = None,
    focus: str | Sequence[str] | None = None,
    search: bool = False,
    experts: int | Sequence[int] | None = None,
    width: int | Sequence[int] | None = None,
    learning_rate: float | Sequence[float] | None = None,
    epochs: int | None = None,
    checkpoints: str | PathLike[str] | None = None,
    seed: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> TrainResult:
    """Train a network that turns counts and tissue into shares, on whole genomes with known exposures.

    Args:
        counts: The genomes' count matrix.
        exposures: Their labels, as counts or shares.
        samples: A sheet; the columns tissue, patient, split, weight and hrd are used if present.
        split: Use these splits of the sheet alone. If validation is among them, it is the validation set.
        signatures: The catalogue behind the labels, if it is not the bundled one.
        recipe: The architecture and training settings: default, or sure for the SuRe paper's.
        ignore_tissue: Train without tissue.
        artefacts: Teach a new SBS96 model to separate formalin, oxidation and germline calls from the
            tumour's own mutations. Switch it off if the labels have signatures for these.
        from_model: Fine-tune this model; "bundled" for the default one, or "pcawg".
        focus: Give these signatures a higher weight in the loss.
        search: Train on a grid of experts, width and learning rate, and keep the best.
        experts: The number of experts, in the sure recipe. Several, with `search`.
        width: Units a layer. Several, with `search`.
        learning_rate: The highest rate. Several, with `search`.
        epochs: The maximum number of epochs.
        checkpoints: A directory in which to keep progress, so that the same call can resume.
    """
    if scheduler is not None and not search:
        raise UsageError("`scheduler` distributes the models of `search`; a single model trains locally")
    if from_model is not None and (recipe or signatures is not None or experts or width):
        raise UsageError("`from_model` cannot be combined with `recipe`, `signatures`, `experts` or `width`")
    if from_model == BUNDLED:
        from_model = DEFAULT_MODEL
    base_model = (
        None if from_model is None or is_bundled_model_name(from_model) else resolve_model(from_model)
    )
    matrix = read_count_matrix(counts, channels=base_model.channels if base_model else ())
    source = describe_source(counts, "counts")
    if is_bundled_model_name(from_model):
        base_model = load_bundled_model(matrix.mutation_type, source, str(from_model))
    if base_model:
        matrix = align_counts(matrix, base_model.mutation_type, source, "the model")
    cohort, names = read_labelled_cohort(matrix, exposures, samples)
    cohort = select_split(cohort, split)
    if ignore_tissue:
        cohort = replace(cohort, tissues=np.full(len(cohort), ""))

    if base_model is None:
        architecture = get_architecture(recipe or DEFAULT_ARCHITECTURE.name)
        config = architecture.create_config(len(set(cohort.tissues) - {""}))
    else:
        architecture = get_architecture(base_model.config.architecture)
        config = architecture.create_fine_tuning_config(base_model.config)
        cohort = _align_cohort_to_model(cohort, names, base_model, describe_source(exposures, "exposures"))
        names = base_model.signatures
    if unknown := [name for name in parse_names(focus) if name not in names]:
        raise UsageError(f"`focus` names {format_truncated_list(unknown)}, which the model does not have")
    options = {"experts": experts, "width": width, "learning_rate": learning_rate, "epochs": epochs}
    grid = build_hyperparameter_grid(
        architecture, options, search=search, is_fine_tuning=base_model is not None
    )
    config = replace(
        config, focus=tuple(parse_names(focus)), **{name: values[0] for name, values in grid.items()}
    )

    partitions = partition_cohort(
        cohort, config, use_sheet_validation="validation" in parse_names(split), seed=seed
    )
    training, validation = cohort[partitions == Partition.TRAIN], cohort[partitions == Partition.VALIDATION]
    if base_model is None:
        model = create_untrained_model(
            training,
            resolve_label_catalogue(names, matrix.mutation_type, signatures),
            config,
            seed,
            artefacts=artefacts,
        )
    else:
        model = replace(base_model, config=config, seed=seed)
    if search:
        outcome, search_table = run_grid_search(
            model,
            grid,
            training,
            validation,
            checkpoint_directory=checkpoints,
            jobs=jobs,
            scheduler=scheduler,
        )
    else:
        outcome, search_table = run_training(model, training, validation, checkpoints), None
    return TrainResult(
        model=finalize_model(outcome.model, cohort, partitions),
        history=_tabulate_losses(outcome.losses),
        split=_tabulate_split(cohort, partitions),
        search=search_table,
        run=describe_run(
            "train", {}, [counts, exposures, *list_sheet_files(samples), signatures, from_model]
        ),
    )


def _align_cohort_to_model(
    cohort: LabelledCohort, signatures: tuple[str, ...], model: Model, source: str
) -> LabelledCohort:
    """The cohort, whose labels have the columns `signatures`, with the model's signatures and tissues."""
    shares = pd.DataFrame(cohort.shares, columns=signatures)
    if unknown := [name for name in signatures if name not in model.signatures and shares[name].any()]:
        raise InputError(
            f"{source}: has signatures that the model lacks, {format_truncated_list(unknown)}; "
            "train a new model"
        )
    return replace(
        cohort,
        shares=shares.reindex(columns=list(model.signatures), fill_value=0).to_numpy(float),
        tissues=match_model_tissues(cohort.tissues, model, source),
    )


def _tabulate_losses(losses: np.ndarray) -> pd.DataFrame:
    epochs = np.arange(1, len(losses) + 1)
    return pd.DataFrame({"epoch": epochs, "training_loss": losses[:, 0], "validation_loss": losses[:, 1]})


def _tabulate_split(cohort: LabelledCohort, partitions: np.ndarray) -> pd.DataFrame:
    names = np.array([partition.name.lower() for partition in Partition])
    columns = {"tissue": cohort.tissues, "patient": cohort.patients, "split": names[partitions]}
    return pd.DataFrame(columns, pd.Index(cohort.sample_ids, name="sample"))
