"""The workflows of docs/pipelines.md, on simulated calls."""

import json
import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

MANUAL = (Path(__file__).parents[1] / "docs/pipelines.md").read_text()
SAMPLE_IDS = [f"T{index}" for index in range(12)]


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A directory with genome.fa, samples.tsv and a VCF for each sample in calls/."""
    monkeypatch.setenv("MUTAPRINT_CACHE", str(tmp_path / "cache"))
    directory, rng = tmp_path / "project", np.random.default_rng(0)
    (directory / "calls").mkdir(parents=True)
    sequence = "".join(rng.choice(list("ACGT"), 30_000))
    (directory / "genome.fa").write_text(f">1\n{sequence}\n")
    sheet = pd.DataFrame({"sample": SAMPLE_IDS, "tissue": "breast", "age": rng.integers(30, 80, 12)})
    sheet.to_csv(directory / "samples.tsv", sep="\t", index=False)
    for sample_id in SAMPLE_IDS:
        lines = ["##fileformat=VCFv4.2", "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"]
        for position in np.sort(rng.choice(np.arange(10, 29_990, 10), 60, replace=False)):
            ref = sequence[position - 1]
            lines.append(f"1\t{position}\t.\t{ref}\t{rng.choice(list('ACGT'.replace(ref, '')))}\t.\tPASS\t.")
        (directory / f"calls/{sample_id}.vcf").write_text("\n".join(lines) + "\n")
    return directory


def run_snakemake(directory, *arguments):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "XDG_CACHE_HOME": str(directory.parent / "cache")}
    command = [sys.executable, "-m", "snakemake", "--cores", "1", "--scheduler", "greedy", *arguments]
    process = subprocess.run(command, cwd=directory, env=environment, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr


def test_snakemake_workflow_runs_and_reruns(project):
    (project / "Snakefile").write_text(re.search(r"```snakemake\n(.*?)```", MANUAL, re.DOTALL)[1])
    run_snakemake(project, "--config", "assay=exome")
    assert len(list((project / "results/fit/reports").glob("T*.html"))) == len(SAMPLE_IDS)
    estimates = (project / "results/fit/estimates.tsv").read_text()

    run_snakemake(project, "--forceall", "--config", "assay=downsampled")
    assert json.loads((project / "results/fit/run.json").read_text())["options"]["assay"] == "downsampled"
    assert (project / "results/fit/estimates.tsv").read_text() != estimates
    assert "age" in (project / "results/associations/associations.tsv").read_text()


def test_output_beside_staged_inputs(project, run_cli):
    task = project.parent / "task"
    (task / "calls").mkdir(parents=True)
    links = {"genome.fa": "genome.fa", "sheet.tsv": "samples.tsv"}
    links |= {f"calls/{sample_id}.vcf": f"calls/{sample_id}.vcf" for sample_id in SAMPLE_IDS}
    for link, original in links.items():
        (task / link).symlink_to(project / original)
    originals = {path: path.read_bytes() for path in project.rglob("*") if path.is_file()}
    command = re.search(r"mutaprint (fit calls .*)", MANUAL)[1].replace("$genome", "genome.fa")
    with chdir(task):
        for _ in range(2):
            outcome = run_cli(*command.replace("$task.cpus", "1").split())
            assert outcome.code == 0, outcome.err
    assert sorted(pd.read_csv(task / "samples.tsv", sep="\t")["sample"]) == sorted(SAMPLE_IDS)
    assert all((task / link).is_symlink() for link in links)
    assert {path: path.read_bytes() for path in project.rglob("*") if path.is_file()} == originals
