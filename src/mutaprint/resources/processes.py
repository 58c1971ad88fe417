"""The mutational processes that a newly trained network predicts."""

from functools import cache

from mutaprint.resources.tables import load_table
from mutaprint.schema.model import ProcessDefinition


@cache
def load_process_definitions() -> tuple[ProcessDefinition, ...]:
    return tuple(
        ProcessDefinition(
            name=row["process"],
            signatures=tuple(row["signatures"].split()),
            min_share=float(row["min_share"]) if row["min_share"] else None,
            min_mutations=float(row["min_mutations"]) if row["min_mutations"] else None,
            treatment_probability=float(row["treatment_probability"]),
            treated_tissues=tuple(row["treated_tissues"].split()),
        )
        for row in load_table("processes")
    )
