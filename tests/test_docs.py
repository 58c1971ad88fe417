"""The manual's bash and python blocks run, page by page, and its links resolve."""

import os
import re
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from simulated import BREAST_COUNTS, read_table, write_tables

import mutaprint

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(bash|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def write_example_inputs(directory):
    """SBS96.tsv, samples.tsv, labels.tsv and panel.maf, which the examples assume."""
    counts, rng = read_table(BREAST_COUNTS), np.random.default_rng(0)
    sheet = pd.DataFrame(
        {"tissue": "breast", "age": rng.integers(30, 80, counts.shape[1])}, counts.columns.rename("sample")
    )
    labels = mutaprint.fit(counts, tissue="breast", assay="genome").assignment
    write_tables(directory, SBS96=counts, samples=sheet, labels=labels.loc[:, labels.any()])
    calls = [
        (sample, "1", 1000 * (n + 1), channel[2], channel[4], channel[0] + channel[2] + channel[6])
        for sample in counts.columns[:-1]
        for n, channel in enumerate(rng.choice(counts.index, 6, p=counts[sample] / counts[sample].sum()))
    ]
    columns = [
        "Tumor_Sample_Barcode",
        "Chromosome",
        "Start_Position",
        "Reference_Allele",
        "Tumor_Seq_Allele2",
        "CONTEXT",
    ]
    pd.DataFrame(calls, columns=columns).to_csv(directory / "panel.maf", sep="\t", index=False)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, tmp_path):
    write_example_inputs(tmp_path)
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    namespace = {}
    with chdir(tmp_path):
        for language, code in BLOCK.findall(page.read_text()):
            if language == "python":
                exec(code, namespace)
            else:
                subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True, env=environment)


def list_anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in list_anchors(target)
