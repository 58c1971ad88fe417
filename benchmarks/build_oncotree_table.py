"""Derive resources/table_files/oncotree.tsv from OncoTree: python build_oncotree_table.py ONCOTREE_TSV"""

import csv
import sys
from collections import Counter, defaultdict
from pathlib import Path

from mutaprint.resources.tables import RESOURCE_DIRECTORY

# A code has the tissue of its nearest ancestor, or itself, in this table; "" is none of the tissues.
SUBTREES = {
    "biliary": "BILIARY_TRACT",
    "bladder": "BLADDER",
    "bone": "BONE",
    "brain": "BRAIN",
    "breast": "BREAST",
    "cervix": "CERVIX",
    "colorectal": "BOWEL",
    "esophagus": "ESCA ESCC GEJ EPDCA",
    "eye": "EYE",
    "head-and-neck": "HEAD_NECK",
    "kidney": "KIDNEY",
    "liver": "LIVER",
    "lung": "LUNG",
    "lymphoid": "LYMPH ALL CLL LGLL MM MLYM TLYM",
    "myeloid": "MYELOID",
    "ovary": "OVARY",
    "pancreas": "PANCREAS",
    "prostate": "PROSTATE",
    "skin": "SKIN",
    "soft-tissue": "SOFT_TISSUE MPNST DFSP",
    "stomach": "STOMACH",
    "thyroid": "THYROID",
    "uterus": "UTERUS",
    # Cancers of another cell type or site than the tumours that the tissue's models were trained on.
    "": """
        URMM AGA ANSC APAD ARMM GINET LAMN SBC SIC BGCT ONBL MNGT PTAD APTAD PTCA BFN PBS LGT CM RBL HNMUCM
        NPC SNA SNUC PTH SACA SBL MRT WT LIHB PPB OGCT SCST SCCO EMPD MCC POCA SEBA SKAC PGNG ESMM GINETES
        GTD USARC HDCN""",
}
MIN_MAIN_TYPE_SHARE = 0.75
HEADER = """\
# Codes and names: OncoTree 2025_10_03 with retired codes (Kundra et al. 2021, CC BY 4.0).
# Rows without a code are its main types. The tissue is mutaprint's: see benchmarks/build_oncotree_table.py.
code\tname\ttissue
"""


def main() -> None:
    with Path(sys.argv[1]).open(encoding="utf-8", newline="") as file:
        nodes = {row["code"]: row for row in csv.DictReader(file, delimiter="\t")}
    roots = {code: tissue for tissue, codes in SUBTREES.items() for code in codes.split()}

    def get_tissue(code: str) -> str:
        return roots[code] if code in roots else get_tissue(nodes[code]["parent"]) if code in nodes else ""

    rows = {code: (node["name"], get_tissue(code)) for code, node in nodes.items()}
    members = defaultdict(Counter)
    for code, node in nodes.items():
        members[node["main_type"]][get_tissue(code)] += 1
        for previous in filter(None, node["previous_codes"].split(",")):
            rows.setdefault(previous, ("", get_tissue(code)))
    lines = [f"{code}\t{name}\t{tissue}\n" for code, (name, tissue) in sorted(rows.items())]
    for name, tissues in sorted(members.items()):
        ((tissue, count),) = tissues.most_common(1)
        lines.append(f"\t{name}\t{tissue if count >= MIN_MAIN_TYPE_SHARE * tissues.total() else ''}\n")
    (RESOURCE_DIRECTORY / "table_files/oncotree.tsv").write_text(HEADER + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
