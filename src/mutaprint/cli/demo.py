"""`mutaprint demo`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mutaprint.common.progress import log
lazy from mutaprint.api.fit import fit
lazy from mutaprint.resources.demo_data import DEMO_CALLS, DEMO_GENOME, DEMO_SAMPLES


def run_demo(
    *,
    output: Annotated[Path, Parameter(alias="-o", help="Directory for the results.")] = Path(
        "mutaprint-demo"
    ),
    report: Annotated[bool, Parameter(negative="--no-report", help="Write report.html.")] = True,
) -> None:
    result = fit(DEMO_CALLS, samples=DEMO_SAMPLES, genome=DEMO_GENOME)
    result.save(output, report=report)
    for finding in result.findings.query("call == 'detected'").itertuples():
        log.info(f"{finding.sample}: {finding.process} detected ({finding.evidence})")
    for sample, row in result.samples.query("artefact_type != ''").iterrows():
        log.info(f"{sample}: {row['artefact_fraction']:.0%} artefacts ({row['artefact_type']})")
    log.info(f"{result} Open {output / ('report.html' if report else 'findings.tsv')}")
