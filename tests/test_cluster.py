"""A real scheduler and two worker processes, on loopback."""

import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from simulated import simulate_labelled_cohort

import mutaprint

distributed = pytest.importorskip("distributed")
COUNTS, LABELS, SHEET = simulate_labelled_cohort(24)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as started:
        yield started


def test_evaluate_completes_after_a_worker_is_killed(cluster):
    def evaluate(**where):
        return mutaprint.evaluate(COUNTS, exposures=LABELS, samples=SHEET, repeats=2, **where).scores

    with ThreadPoolExecutor(1) as pool:
        running, busy = pool.submit(evaluate, scheduler=cluster.scheduler_address), []
        while not busy and not running.done():
            time.sleep(0.01)
            busy = [worker.name for worker in list(cluster.scheduler.workers.values()) if worker.processing]
        os.kill(cluster.workers[busy[0]].pid, signal.SIGKILL)
        assert not running.done()
        pd.testing.assert_frame_equal(running.result(timeout=300), evaluate(jobs=1))


def test_search_gives_the_same_model(cluster):
    def search(**where):
        options = {"recipe": "sure", "experts": 1, "width": [8, 16], "epochs": 1}
        return mutaprint.train(COUNTS, exposures=LABELS, search=True, **options, **where)

    there, here = search(scheduler=cluster.scheduler_address), search(jobs=1)
    pd.testing.assert_frame_equal(there.search, here.search)
    assert there.model.fingerprint() == here.model.fingerprint()


def test_discover_gives_the_same_signatures(cluster):
    there, here = (
        mutaprint.discover(COUNTS, rank=3, restarts=2, **where)
        for where in ({"scheduler": cluster.scheduler_address}, {"jobs": 1})
    )
    pd.testing.assert_frame_equal(there.signatures, here.signatures)
