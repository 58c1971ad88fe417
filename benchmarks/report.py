"""The size of `fit`'s report, and the time to write and to open it. Needs Chromium and chromedriver."""

import shutil
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table, read_data
from selenium import webdriver

import mutaprint
from mutaprint.report.fit.files import write_fit_report

MAX_SAMPLE_REPORTS = 500
# Resolves, with the milliseconds since navigation began, in the frame after the first sample is drawn.
WAIT_FOR_SAMPLE = """
const done = arguments[0];
const poll = () => requestAnimationFrame(
  document.querySelector(".exposures tbody tr") ? () => done(performance.now()) : poll);
poll();
"""


def fit_resampled_atlas(sample_count: int, type_names: tuple[str, ...]):
    """Real genomes drawn with replacement, with Poisson noise so that no two are equal."""
    generator = np.random.default_rng(0)
    drawn = generator.choice(read_data("atlas/ID83.tsv.gz").columns, sample_count)
    names = pd.Index([f"{name}-{number}" for number, name in enumerate(drawn)], name="sample")
    sheet = read_data("atlas/samples.tsv").loc[drawn, ["tissue"]].set_axis(names)
    matrices = [read_data(f"atlas/{name}.tsv.gz")[drawn] for name in type_names]
    noisy = [pd.DataFrame(generator.poisson(matrix), matrix.index, names) for matrix in matrices]
    return mutaprint.fit(noisy, samples=sheet, assay="genome")


def measure_cpu_seconds(function, *arguments, **keywords) -> float:
    start = time.process_time()
    function(*arguments, **keywords)
    return time.process_time() - start


def measure_seconds_to_open(driver, path: Path) -> float:
    driver.get("about:blank")
    driver.get(path.as_uri())
    return driver.execute_async_script(WAIT_FOR_SAMPLE) / 1000


def benchmark_report(driver, sample_count: int, type_names: tuple[str, ...]) -> dict[str, float]:
    result = fit_resampled_atlas(sample_count, type_names)
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        page = directory / "report.html"
        row = {"CPU seconds to write": measure_cpu_seconds(write_fit_report, directory, result)}
        row["megabytes"] = page.stat().st_size / 1e6
        row["seconds to open"] = min(measure_seconds_to_open(driver, page) for _ in range(3))
        if sample_count <= MAX_SAMPLE_REPORTS:
            seconds = measure_cpu_seconds(
                write_fit_report, directory, result, report=False, sample_reports=True
            )
            row["CPU ms a sample report"] = 1000 * seconds / sample_count
    return row


def main() -> None:
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.add_argument("--headless")
    options.add_argument("--no-sandbox")
    one_type, three_types = ("SBS96",), ("SBS96", "DBS78", "ID83")
    cases = [(50, one_type), (500, one_type), (500, three_types), (5000, three_types), (14_000, one_type)]
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        rows = {
            f"{count:,} in {', '.join(types)}": benchmark_report(driver, count, types)
            for count, types in cases
        }
    print_table("The report of a fit", pd.DataFrame(rows).T.rename_axis("samples"), 2)


if __name__ == "__main__":
    main()
