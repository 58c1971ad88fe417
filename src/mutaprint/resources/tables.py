"""The bundled reference tables. Each file names its source in comment lines above its header."""

import csv
from functools import cache
from pathlib import Path

RESOURCE_DIRECTORY = Path(__file__).parent


@cache
def load_table(name: str) -> list[dict[str, str]]:
    """The rows of table_files/NAME.tsv, without pandas, which `count` does not load."""
    with (RESOURCE_DIRECTORY / "table_files" / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader((line for line in file if line[0] != "#"), delimiter="\t"))
