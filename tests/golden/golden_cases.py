"""The commands whose tables are stored in expected/. Each runs in inputs/."""

from pathlib import Path

GOLDEN = Path(__file__).parent
LABELLED = "genomes.tsv --exposures labels.tsv --samples samples.tsv"
PANELS = "panels.tsv --samples clinical.tsv --assay msk-impact468"
CUSTOM_PANELS = "panels.tsv --samples clinical.tsv --assay panel --megabases 1.2 --signatures signatures.tsv"
CASES = {
    "fit-breast": "fit ../../data/breast21.SBS96.tsv --tissue breast --assay genome --model pcawg",
    "count": "count calls --genome genome.fa",
    "fit-genomes": "fit genomes.tsv --samples clinical.tsv --assay genome --model pcawg",
    "fit-panels": f"fit {PANELS} --model pcawg",
    "fit-variants": "fit calls --genome genome.fa --samples clinical.tsv --model pcawg",
    "fit-bayes": f"fit {CUSTOM_PANELS} --method bayes",
    "fit-nnls": f"fit {CUSTOM_PANELS} --method nnls",
    "fit-mix": f"fit {CUSTOM_PANELS} --method mix",
    "train": f"train {LABELLED} --epochs 1 --width 16",
    "evaluate": f"evaluate {LABELLED} --split test --depths 10 --repeats 2 --model pcawg",
    "discover": "discover genomes.tsv --rank 4 --restarts 2 --no-bundled --no-report",
    "compare": "compare signatures.tsv --reference cosmic-3 --no-bundled",
    "associate": "associate labels.tsv --samples clinical.tsv --no-report",
}


def build_arguments(case, output_directory):
    # `train` writes model.safetensors into a directory only if the directory exists.
    output_directory.mkdir(parents=True, exist_ok=True)
    return [*CASES[case].split(), "-o", str(output_directory)]
