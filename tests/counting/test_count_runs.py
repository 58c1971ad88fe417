"""End-to-end runs: output files, and invariance to the partitioning of the work."""

import json
import random
import subprocess
import sys

import pandas as pd
import pytest
from counting import reference_implementation as reference
from counting.builders import (
    MAF_COLUMNS,
    SEQUENCE,
    format_rows,
    format_vcf,
    get_channel_counts,
    get_counts_by_class,
)

import mutaprint
from mutaprint import InputError
from mutaprint.counting import external_sort, extraction, tasks
from mutaprint.io.variants import blocks, layout, reader


@pytest.fixture
def cohort(write, tmp_path, monkeypatch):
    """Five VCFs and five samples in two MAFs, with minimal block and batch sizes."""
    for module, names in (
        (blocks, ["FIRST_BLOCK_BYTES", "BLOCK_BYTES"]),
        (layout, ["_MIN_HEAD_RECORD_BYTES"]),
        (reader, ["BATCH_BYTES"]),
        (tasks, ["TASK_BYTES"]),
    ):
        for name in names:
            monkeypatch.setattr(module, name, 150)
    for module, name in (
        (extraction, "WINDOW_BASES"),
        (extraction, "CHUNK_CALLS"),
        (external_sort, "RUN_EVENTS"),
    ):
        monkeypatch.setattr(module, name, 25)
    for name in ("BLOCK_EVENTS", "INDEX_STEP"):
        monkeypatch.setattr(external_sort, name, 2)
    rng, records, rows = random.Random(0), {}, []
    for number in range(10):
        positions = rng.choices(range(1, 38), k=15)
        calls = [(p, SEQUENCE[p - 1 : p + rng.choice([0, 0, 2])], rng.choice("ACGT")) for p in positions]
        records[f"S{number}"] = calls
        if number % 2:
            write(f"calls/S{number}.vcf", format_vcf(*(f"{p} {ref} {alt}" for p, ref, alt in calls)))
        else:
            rows += [f"S{number} {rng.choice(['1', 'chr1'])} {p} {ref} {alt}" for p, ref, alt in calls]
    for half in range(2):
        write(f"calls/{half}.maf", format_rows(MAF_COLUMNS, *rows[half::2]))
    return tmp_path / "calls", {
        name: reference.count_sample(SEQUENCE, calls) for name, calls in records.items()
    }


def get_counts_by_sample(result):
    return {name: get_counts_by_class(result, name) for name in result.samples}


@pytest.mark.parametrize("jobs", [1, 2])
def test_blocks_batches_and_threads_do_not_change_the_result(cohort, genome, jobs):
    directory, expected = cohort
    result = mutaprint.count(directory, genome=genome, jobs=jobs, mutations=True)
    assert get_counts_by_sample(result) == expected
    assert result.summary["records"].tolist() == [15] * 10
    channels_by_sample = result.mutations.astype(str).groupby("sample")["channel"]
    assert {name: rows.value_counts().to_dict() for name, rows in channels_by_sample} == {
        n: get_channel_counts(result, n) for n in expected
    }


def test_line_numbers_hold_across_blocks(cohort, write, genome):
    write("calls/z.vcf", format_vcf(*["6 C T"] * 40, "6 C ?", "6 C T"))
    with pytest.raises(InputError, match=r"z\.vcf, line 43: ALT"):
        mutaprint.count(cohort[0], genome=genome, jobs=2)


def test_processes_give_the_same_result(cohort, genome, monkeypatch):
    monkeypatch.setattr(tasks, "MIN_FILES_FOR_PROCESSES", 2)
    assert get_counts_by_sample(mutaprint.count(cohort[0], genome=genome, jobs=2)) == cohort[1]


def test_a_cluster_gives_the_same_result(cohort, genome):
    from distributed import LocalCluster

    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        result = mutaprint.count(cohort[0], genome=genome, scheduler=cluster.scheduler_address)
    assert get_counts_by_sample(result) == cohort[1]


def test_the_command_writes_what_the_function_returns(write, genome, run_cli, tmp_path):
    path = write("S.vcf", format_vcf("6 C T weak . GT 0/0 0/1", "9 CC TT PASS . GT 0/0 0/1", samples="a b"))
    options = ["--tumor", "b", "--include-filtered", "--exclude-doublets", "--sample-name", "P1"]
    assert run_cli("count", path, "--genome", genome, *options, "-o", tmp_path / "out").code == 0
    result = mutaprint.count(
        path, genome=genome, tumour="b", include_filtered=True, exclude_doublets=True, sample_name="P1"
    )
    assert get_channel_counts(result, "P1") == {"A[C>T]A": 1, "CC>TT": 1}
    for name, table in {**result.matrices, "summary": result.summary}.items():
        saved = pd.read_csv(tmp_path / "out" / f"{name}.tsv", sep="\t", index_col=0)
        pd.testing.assert_frame_equal(saved, table, check_dtype=False)
    record = json.loads((tmp_path / "out" / "run.json").read_text())
    assert (list(record["inputs"]), record["options"]["tumour"]) == ([str(path)], ["b"])


def test_the_command_does_not_load_pandas(write, genome, tmp_path):
    path = write(
        "S.vcf", format_vcf("6 C T PASS . GT 0/0 0/1", "8 GC G PASS . GT 0/0 0/1", samples="NORMAL TUMOR")
    )
    code = "import sys; from mutaprint.cli.main import main; sys.exit(main() or 'pandas' in sys.modules)"
    subprocess.run(
        [sys.executable, "-c", code, "count", path, "--genome", genome, "-o", tmp_path / "out"], check=True
    )
