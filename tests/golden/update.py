"""Regenerate expected/CASE after an intended change of results: python tests/golden/update.py CASE..."""

import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from golden_cases import GOLDEN, build_arguments

from mutaprint.cli.main import main

for case in sys.argv[1:]:
    expected_directory = GOLDEN.absolute() / "expected" / case
    with tempfile.TemporaryDirectory() as temporary, chdir(GOLDEN / "inputs"):
        if main(build_arguments(case, Path(temporary))):
            raise SystemExit(1)
        shutil.rmtree(expected_directory, ignore_errors=True)
        for table in Path(temporary).rglob("*.tsv"):
            target = expected_directory / table.relative_to(temporary)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(table, target)
