import pandas as pd
import pytest

from mutaprint import InputError
from mutaprint.io.sample_sheets import find_column, get_text_column, parse_positive_column, read_sheet

STUDY = {
    "data_clinical_sample.txt": "#Patient Identifier\tSample Identifier\tOncotree Code\tGene Panel\n"
    "#STRING\tSTRING\tSTRING\tSTRING\nPATIENT_ID\tSAMPLE_ID\tONCOTREE_CODE\tGENE_PANEL\n"
    "P1\t007\tIDC\tIMPACT468\nP1\tNA\tNA\t\nP2\tS3\tLUAD\t\n",
    "data_clinical_patient.txt": "#Patient "
    "Identifier\tAge\n#STRING\tNUMBER\nPATIENT_ID\tAGE\nP1\t61\nP9\t40\n",
    "data_gene_panel_matrix.txt": "SAMPLE_ID\tmutations\tcna\n007\tNA\tNA\nS3\tIMPACT341\tIMPACT410\n",
    "data_mutations.txt": "Hugo_Symbol\tTumor_Sample_Barcode\nTP53\t007\nKRAS\t007\n",
}


@pytest.fixture
def study(tmp_path):
    for name, content in STUDY.items():
        (tmp_path / name).write_text(content)
    return tmp_path


def test_cbioportal_study_directory(study):
    sheet = read_sheet(study)
    assert get_text_column(sheet, "tissue").to_dict() == {"007": "IDC", "NA": "", "S3": "LUAD"}
    assert get_text_column(sheet, "assay").tolist() == ["IMPACT468", "", "IMPACT341"]
    assert sheet["AGE"].tolist() == ["61", "61", ""]
    pd.testing.assert_frame_equal(read_sheet([study / name for name in list(STUDY)[:3]]), sheet)


def test_patient_table_is_matched_by_id_prefix(study):
    path = study / "data_clinical_patient.txt"
    assert read_sheet(path, ["P1-T01", "P1-T02", "P10-T01", "P9"])["AGE"].to_dict() == {
        "P1-T01": "61",
        "P1-T02": "61",
        "P9": "40",
    }
    with pytest.raises(InputError, match="lists patients"):
        read_sheet(path, ["S1"])


def test_mutation_counts_are_not_panel_ids():
    assert (
        find_column(read_sheet(pd.DataFrame({"sample": ["a"], "mutations": [12]})).columns, "assay") is None
    )


def test_sheets_fill_gaps_and_must_agree():
    first = pd.DataFrame({"sample": ["a", "b"], "tissue": ["lung", None]})
    second = pd.DataFrame({"SAMPLE_ID": ["b", "c"], "Tissue": ["skin", "eye"]})
    assert read_sheet([first, second])["tissue"].to_dict() == {"a": "lung", "b": "skin", "c": "eye"}
    with pytest.raises(InputError, match="disagree on 'tissue' for sample 'a'"):
        read_sheet([first, second.assign(SAMPLE_ID=["a", "c"])])


@pytest.mark.parametrize(
    "content",
    [
        '"tissue" "megabases"\n"a" "lung" 1.5\n"b" "skin" 2\n',
        '"","tissue","megabases"\n"a","lung",1.5\n"b","skin",2\n',
        '"sample"\t"tissue"\t"megabases"\n"1"\t"a"\t"lung"\t1.5\n"2"\t"b"\t"skin"\t2\n',
        "Cohort 2\n\nID;Tissue;Megabases\na;lung;1,5\nb;skin;2\n",
    ],
)
def test_sheet_layouts(tmp_path, content):
    (tmp_path / "sheet.txt").write_text(content)
    sheet = read_sheet(tmp_path / "sheet.txt")
    assert get_text_column(sheet, "tissue").to_dict() == {"a": "lung", "b": "skin"}
    assert parse_positive_column(sheet, "megabases").tolist() == [1.5, 2]


def test_sheet_of_one_variable_with_r_row_names(tmp_path):
    (tmp_path / "ages.txt").write_text('"age"\n"A" 50\n"B" 61\n')
    assert read_sheet(tmp_path / "ages.txt")["age"].to_dict() == {"A": "50", "B": "61"}
