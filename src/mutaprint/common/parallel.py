"""Independent tasks on this machine's cores or on a Dask cluster, with the same results."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from threadpoolctl import threadpool_limits
lazy from joblib import Parallel, delayed

from mutaprint.common.errors import UsageError
from mutaprint.common.progress import track

CONNECT_TIMEOUT_SECONDS = 10
_PARENT_POLL_SECONDS = 0.2


def resolve_jobs(jobs: int | None) -> int:
    """Return the number of workers: by default, the cores that this process may use."""
    if jobs is None:
        return os.process_cpu_count() or 1
    if jobs < 1:
        raise UsageError(f"`jobs` must be at least 1, not {jobs}")
    return jobs


def run_tasks[Task, Result](
    function: Callable[[Task], Result],
    tasks: Sequence[Task],
    *,
    label: str,
    jobs: int | None = None,
    scheduler: str | None = None,
    threads: bool = False,
) -> Iterator[Result]:
    """Yield `function(task)` for each task, in order, with a progress bar.

    `threads` avoids the start-up of processes; it suits work that releases the interpreter lock.
    BLAS gets one thread per task, so that results do not depend on the number of workers.
    """
    worker_count = min(resolve_jobs(jobs), len(tasks))
    if scheduler is not None:
        results = _run_on_cluster(partial(_call_with_one_blas_thread, function), tasks, scheduler)
    elif threads or worker_count <= 1:
        results = _run_in_threads(function, tasks, worker_count)
    else:
        calls = (delayed(_call_with_one_blas_thread)(function, task) for task in tasks)
        # Without max_nbytes, joblib would put large arrays, which hold patient data, in temporary files.
        pool = Parallel(
            worker_count,
            return_as="generator",
            max_nbytes=None,
            initializer=_start_parent_monitor,
            initargs=(os.getpid(),),
        )
        results = pool(calls)
    return track(results, label, len(tasks))


def _start_parent_monitor(parent_id: int) -> None:
    """End this worker when its parent dies, which SIGKILL gives the parent no chance to do."""

    def wait_for_parent_exit() -> None:
        while os.getppid() == parent_id:
            time.sleep(_PARENT_POLL_SECONDS)
        os._exit(1)

    threading.Thread(target=wait_for_parent_exit, daemon=True).start()


def _call_with_one_blas_thread[Task, Result](function: Callable[[Task], Result], task: Task) -> Result:
    with threadpool_limits(1, user_api="blas"):
        return function(task)


def _run_in_threads[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], worker_count: int
) -> Iterator[Result]:
    with threadpool_limits(1, user_api="blas"):
        if worker_count <= 1:
            yield from map(function, tasks)
        else:
            context = copy_context()
            with ThreadPoolExecutor(worker_count) as pool:
                yield from pool.map(lambda task: context.copy().run(function, task), tasks)


def _run_on_cluster[Task, Result](
    function: Callable[[Task], Result], tasks: Sequence[Task], address: str
) -> Iterator[Result]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError('`scheduler` needs Dask: install with pip install ".[cluster]"') from None
    try:
        client = Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        # Bound with partial, or Dask would search each task's lists and tuples for its own keys.
        futures = [client.submit(partial(function, task), pure=False) for task in tasks]
        futures.reverse()
        while futures:
            yield futures.pop().result()
