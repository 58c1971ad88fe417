import pytest
from report_inputs import assemble_result, build_findings, fit_simulated, set_flags, simulate_signatures


@pytest.fixture(scope="session")
def cohort():
    """PT1 to PT30 in two mutation types. Odd numbers are breast; PT2 has no indels; PT3 and PT5 have HRD."""
    samples = [f"PT{number}" for number in range(1, 31)]
    substitutions = set_flags(fit_simulated(samples), {"PT3": "poor_fit", "PT4": "poor_fit"})
    indel_signatures = simulate_signatures("ID83", ["ID1", "ID6"])
    indels = fit_simulated(samples, signatures=indel_signatures, empty=["PT2"])
    calls = dict.fromkeys(samples, ("not_detected", "not_detected"))
    calls |= {"PT3": ("detected", "inconclusive"), "PT5": ("detected", "not_detected")}
    warnings = ["Every record was skipped in 'PT77'"]
    return assemble_result(substitutions, indels, findings=build_findings(calls), warnings=warnings)
