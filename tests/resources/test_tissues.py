import pandas as pd
import pytest

from mutaprint.resources.tissues import get_standard_tissue, group_tissues, match_tissue


@pytest.mark.parametrize(
    ("name", "tissue"),
    [
        ("Bone marrow", "myeloid"),
        ("Uterine cervix", "cervix"),
        ("Melanoma, uveal", "eye"),
        ("Melanoma", "skin"),
        ("Carcinoma of the lung", "lung"),
        ("Head and neck squamous cell carcinoma", "head-and-neck"),
        ("Oesophageal adenocarcinoma", "esophagus"),
        ("Small Cell Carcinoma of the Cervix", "cervix"),
        ("Non-Small Cell Lung Cancer", "lung"),
        ("Gastrointestinal stromal tumour", "soft-tissue"),
        ("MBLSHH", "brain"),
        ("SLL", "lymphoid"),
        ("TCGA-KIRC", "kidney"),
        ("PACA-AU", "pancreas"),
        ("GMN", ""),
        ("Choriocarcinoma", ""),
        ("Leukemia", ""),
        ("Uterine sarcoma", ""),
        ("Brain metastasis", None),
        ("Skin lymphoma", None),
        ("Head of pancreas", None),
        ("Cancer", None),
    ],
)
def test_whole_name_decides_the_tissue(name, tissue):
    assert get_standard_tissue(name) == tissue


def test_every_oncotree_code_and_name_is_recognised(shared_data):
    table = pd.read_csv(shared_data / "oncotree.tsv", sep="\t", keep_default_na=False)
    for column in ("code", "name", "main_type", "tissue"):
        assert [name for name in table[column] if get_standard_tissue(name) is None] == []
    unique = table.drop_duplicates("name", keep=False).query("code not in ('TGCT', 'BLOOD', 'LEUK')")
    assert (
        unique["name"].map(get_standard_tissue).tolist() == unique["code"].map(get_standard_tissue).tolist()
    )


def test_oncotree_column_settles_a_code_that_tcga_also_uses():
    assert match_tissue("TGCT", ["soft-tissue"], "sheet", coded=True) == "soft-tissue"
    assert match_tissue("TGCT", ["soft-tissue"], "sheet") is None


def test_unrecognised_names_are_groups_of_their_own():
    assert group_tissues(["BRCA", "Breast cancer", "organoid", "Organoid", "NA"]) == {
        **dict.fromkeys(["BRCA", "Breast cancer"], "breast"),
        **dict.fromkeys(["organoid", "Organoid"], "Organoid"),
        "NA": "",
    }
