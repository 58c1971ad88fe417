"""The registry of discovery methods, and the options that they share."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from mutaprint.common.errors import UsageError
from mutaprint.common.progress import log
from mutaprint.discovery import deepms_search
from mutaprint.discovery.diagnostics import warn_about_rank_limit
from mutaprint.discovery.nmf import run_nmf
from mutaprint.discovery.problem import DiscoveryProblem, FactorizationResult
from mutaprint.discovery.search import run_autoencoder
from mutaprint.discovery.tasks import TaskRunner

MAX_RESTARTS = 1000
DEFAULT_METHOD, DEEPMS = "autoencoder", "deepms"

type RankSearch = Callable[[DiscoveryProblem, range | None, int, TaskRunner], FactorizationResult]
_RANK_SEARCHES: dict[str, RankSearch] = {DEFAULT_METHOD: run_autoencoder, "nmf": run_nmf}
METHODS = (*_RANK_SEARCHES, DEEPMS)


@dataclass(frozen=True)
class SearchOptions:
    """With the problem, these determine the result, and so whether checkpoints can be reused."""

    method: str
    rank: int | str | range | None
    restarts: int
    sweep: bool
    recipe: dict[str, list[float]]
    """Values of DeepMS's hyperparameters."""
    has_fixed: bool

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise UsageError(f"unknown method {self.method!r}; use one of: {', '.join(METHODS)}")
        if not 2 <= self.restarts <= MAX_RESTARTS:
            raise UsageError(f"`restarts` must be from 2 to {MAX_RESTARTS:,}, not {self.restarts}")
        if self.method == DEEPMS and self.has_fixed:
            raise UsageError("`method=deepms` cannot hold signatures fixed; drop `fixed`, or use the default")
        if self.method != DEEPMS and (self.recipe or self.sweep):
            raise UsageError(f"`{next(iter(self.recipe), 'sweep')}` goes only with `method=deepms`")

    @property
    def is_default_method(self) -> bool:
        return self.method == DEFAULT_METHOD

    def run(self, problem: DiscoveryProblem, runner: TaskRunner) -> FactorizationResult:
        if self.method == DEEPMS:
            latent_counts = _parse_rank(self.rank, range(1, deepms_search.MAX_LATENTS + 1)) or ()
            values = {"latents": latent_counts, **self.recipe}
            recipes = deepms_search.build_recipe_grid(problem.mutation_type, values, self.sweep)
            log.warning("DeepMS as published learns little; use it only to reproduce the paper.")
            return deepms_search.run_deepms(problem, recipes, runner)
        ranks = _parse_rank(self.rank, problem.possible_ranks)
        result = _RANK_SEARCHES[self.method](problem, ranks, self.restarts, runner)
        warn_about_rank_limit(result.ranks)
        return result


def _parse_rank(rank: int | str | range | None, possible: range) -> range | None:
    if rank is None:
        return None
    ranks = rank
    if not isinstance(ranks, range):
        if not (bounds := re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", str(rank))):
            raise UsageError(f"`rank` must be a number or a range such as 5-12, not {rank!r}")
        ranks = range(int(bounds[1]), int(bounds[2] or bounds[1]) + 1)
    if not ranks or ranks.step < 0 or ranks[0] not in possible or ranks[-1] not in possible:
        raise UsageError(
            f"`rank={rank}` is invalid: expected N or MIN-MAX "
            f"with {possible[0]} <= MIN <= MAX <= {possible[-1]}"
        )
    return ranks
