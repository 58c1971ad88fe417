"""Run tasks in parallel, and checkpoint each result so that an interrupted run resumes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mutaprint.common.parallel import run_tasks
from mutaprint.common.progress import log
from mutaprint.io.checkpoints import Arrays, Checkpoints


@dataclass(frozen=True)
class TaskRunner:
    checkpoints: Checkpoints
    jobs: int | None = None
    scheduler: str | None = None

    def run_all[Task](
        self, label: str, function: Callable[[Task], Arrays], tasks: Sequence[Task]
    ) -> list[Arrays]:
        """The result of every task, running only those that an earlier run did not finish."""
        names = [f"{label.lower().replace(' ', '-')}.{number}" for number in range(len(tasks))]
        done = {name: arrays for name in names if (arrays := self.checkpoints.load(name)) is not None}
        if done:
            log.info(f"{label}: resuming with {len(done)} of {len(tasks)} done.")
        if pending := {name: task for name, task in zip(names, tasks, strict=True) if name not in done}:
            results = run_tasks(
                function, list(pending.values()), label=label, jobs=self.jobs, scheduler=self.scheduler
            )
            for name, arrays in zip(pending, results, strict=True):
                self.checkpoints.save(name, arrays)
                done[name] = arrays
        return [done[name] for name in names]

    def run_one[Task](self, label: str, function: Callable[[Task], Arrays], task: Task) -> Arrays:
        return self.run_all(label, function, [task])[0]
