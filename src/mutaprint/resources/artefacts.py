"""The artefact types that a newly trained network separates from the tumour's own mutations."""

from mutaprint.resources.tables import load_table
from mutaprint.schema.model import ArtefactDefinition
from mutaprint.schema.mutation_types import MutationType


def load_artefact_definitions(mutation_type: MutationType) -> tuple[ArtefactDefinition, ...]:
    """Empty if the bundled spectra are not in the channels of `mutation_type`."""
    spectra = {row["channel"]: row for row in load_table("artefact_spectra")}
    if set(spectra) != set(mutation_type.channels):
        return ()
    return tuple(
        ArtefactDefinition(
            name=row["artefact"],
            spectrum=tuple(float(spectra[channel][row["artefact"]]) for channel in mutation_type.channels),
            needs_fixation=row["needs_fixation"] == "1",
            prevalence=float(row["prevalence"]),
            spectrum_noise=float(row["spectrum_noise"]),
        )
        for row in load_table("artefacts")
    )
