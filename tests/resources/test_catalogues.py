import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from mutaprint.api.catalogues import adapt_catalogue, resolve_catalogues, select_signatures
from mutaprint.common.arrays import compute_row_cosines
from mutaprint.common.errors import InputError, UsageError
from mutaprint.resources.annotations import (
    annotate_catalogue,
    has_reference,
    load_annotations,
    load_catalogue,
)
from mutaprint.resources.catalogues import PUBLISHED_CATALOGUE, get_catalogue_path
from mutaprint.resources.context_scaling import detect_composition, rescale_catalogue
from mutaprint.schema.catalogue import Catalogue
from mutaprint.schema.mutation_types import DBS78, ID83, SBS96

PUBLISHED = load_catalogue(SBS96, PUBLISHED_CATALOGUE)


def build_subset(*names):
    return PUBLISHED.select(np.isin(PUBLISHED.names, names))


def adapt_with_defaults(catalogue, genome_build=None, input_build=None, has_coding_assay=False):
    return adapt_catalogue(
        catalogue, genome_build=genome_build, input_build=input_build, has_coding_assay=has_coding_assay
    )


@pytest.mark.parametrize("mutation_type", [SBS96, DBS78, ID83], ids=lambda item: item.name)
def test_default_catalogue_has_cosmic_v3_and_annotates_each_signature(mutation_type):
    default, published = load_catalogue(mutation_type), load_catalogue(mutation_type, PUBLISHED_CATALOGUE)
    table = pd.read_csv(
        get_catalogue_path(mutation_type).with_suffix(".annotations.tsv"), sep="\t", index_col=0
    )
    assert tuple(table.index) == default.names
    assert set(table.index[table["source"] != "discovered"]) == set(published.names)
    cosines = compute_row_cosines(default.to_frame()[list(published.names)].T.to_numpy(), published.profiles)
    assert (
        cosines > np.where(table.loc[list(published.names), "source"] == "COSMIC v3", 0.999999, 0.95)
    ).all()
    assert [item.counterpart for item in default.annotations] == list(default.names)
    assert list(table["aetiology"]) == list(default.aetiologies.values())


def test_a_discovered_signature_has_a_cosmic_name_only_if_it_is_close():
    table = pd.read_csv(get_catalogue_path(SBS96).with_suffix(".annotations.tsv"), sep="\t", index_col=0)
    named = table.query("source == 'discovered' and signature == cosmic_counterpart")
    assert len(named) >= 14 and named["cosmic_cosine"].min() >= 0.9
    assert {"SBS10c", "SBS10d", "SBS40b", "SBS88", "SBS92", "SBS93", "SBS100"} <= set(named.index)


def test_aetiologies_cover_the_numbering_of_cosmic():
    numbers = {
        name.removeprefix("SBS").rstrip("abcd") for name in load_annotations() if name.startswith("SBS")
    }
    assert numbers == {str(number) for number in (*range(1, 61), *range(84, 114))}


@pytest.mark.parametrize("composition", ["GRCh37", "mm10", "GRCh38_exome"])
def test_biology_follows_the_profile_and_not_the_name(composition):
    subset = rescale_catalogue(build_subset("SBS1", "SBS4", "SBS5", "SBS7a"), "GRCh37", composition)
    renamed = annotate_catalogue(replace(subset, names=("SBS4", "SBS1", "flat", "SBS109"), annotations=()))
    assert [item.counterpart for item in renamed.annotations] == ["SBS1", "SBS4", "SBS5", "SBS7a"]
    assert renamed.aetiologies["SBS109"] == "Ultraviolet light"
    assert renamed.is_clock_like.tolist() == [True, False, True, False]


def test_a_cosmic_name_is_trusted_only_where_no_profile_contradicts_it():
    profiles = np.random.default_rng(0).dirichlet(np.full(96, 0.3), 3)
    catalogue = annotate_catalogue(Catalogue(SBS96, ("SBS4", "SBS86", "mine"), profiles))
    assert list(catalogue.aetiologies.values()) == ["Unknown", "Chemotherapy", ""]
    assert not has_reference(catalogue)


def test_the_reference_applies_to_human_profiles_alone():
    assert has_reference(build_subset("SBS1", "SBS5"))
    assert not has_reference(rescale_catalogue(PUBLISHED, "GRCh37", "mm10"))


def test_rescaling_multiplies_by_context_frequency_and_is_done_once():
    mouse = adapt_with_defaults(PUBLISHED, genome_build="mm10")
    ratios = (mouse.to_frame() / PUBLISHED.to_frame())["SBS5"]
    assert ratios["A[C>A]G"] == pytest.approx(ratios["A[C>T]G"])
    assert ratios["G[C>T]G"] < 0.85 < ratios["A[T>C]G"]
    assert adapt_with_defaults(mouse, genome_build="mm10").profiles == pytest.approx(mouse.profiles)
    assert adapt_with_defaults(mouse, input_build="GRCh37").profiles == pytest.approx(PUBLISHED.profiles)


def test_the_inputs_build_leaves_an_unrecognised_catalogue_alone():
    catalogue = Catalogue(SBS96, ("A",), np.random.default_rng(0).dirichlet(np.ones(96), 1))
    assert detect_composition(catalogue) is None
    assert np.array_equal(adapt_with_defaults(catalogue, input_build="mm10").profiles, catalogue.profiles)
    assert not np.allclose(adapt_with_defaults(catalogue, genome_build="mm10").profiles, catalogue.profiles)


def test_an_exome_catalogue_is_restored_only_for_a_coding_assay(caplog):
    genome = build_subset("SBS1", "SBS2", "SBS5")
    exome = rescale_catalogue(genome, "GRCh37", "GRCh37_exome")
    assert np.array_equal(adapt_with_defaults(exome).profiles, exome.profiles)
    assert adapt_with_defaults(exome, has_coding_assay=True).profiles == pytest.approx(
        genome.profiles, abs=1e-6
    )


def test_a_build_without_context_counts_is_refused():
    with pytest.raises(UsageError, match=r"genome_build=NCBI36.*GRCh38"):
        adapt_with_defaults(PUBLISHED, genome_build="NCBI36")


def test_a_directory_gives_one_catalogue_for_each_type(tmp_path):
    with pytest.raises(InputError, match="no other table"):
        resolve_catalogues([tmp_path])
    (tmp_path / "README.txt").write_text("Our signatures")
    for catalogue, name in ((PUBLISHED, "a.tsv"), (load_catalogue(ID83), "b.txt")):
        catalogue.to_frame().to_csv(tmp_path / name, sep="\t")
    assert list(resolve_catalogues([tmp_path])) == ["SBS96", "ID83"]
    with pytest.raises(InputError, match="both have SBS96"):
        resolve_catalogues([tmp_path, tmp_path / "a.tsv"])
    (tmp_path / "run.json").write_text("{}")
    with pytest.raises(InputError, match="result directory with no signatures"):
        resolve_catalogues([tmp_path])
    build_subset("SBS1").to_frame().to_csv(tmp_path / "signatures.tsv", sep="\t")
    assert [item.names for item in resolve_catalogues([tmp_path]).values()] == [("SBS1",)]


def test_a_bundled_catalogue_is_found_by_name():
    assert resolve_catalogues(["mutaprint"])["DBS78"].names == load_catalogue(DBS78).names


def test_cosmic_is_read_from_the_installed_package_without_importing_it(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [str(tmp_path)])
    with pytest.raises(UsageError, match=r"mutaprint\[cosmic\]"):
        resolve_catalogues(["cosmic-3.6"])
    monkeypatch.undo()
    package = tmp_path / "SigProfilerAssignment"
    directory = package / "data" / "Reference_Signatures" / "GRCh37"
    directory.mkdir(parents=True)
    (package / "__init__.py").write_text("raise RuntimeError('imported')")
    build_subset("SBS1", "SBS5").to_frame().to_csv(directory / "COSMIC_v3.6_SBS_GRCh37.txt", sep="\t")
    monkeypatch.syspath_prepend(tmp_path)
    assert resolve_catalogues(["cosmic-3.6"])["SBS96"].names == ("SBS1", "SBS5")
    with pytest.raises(UsageError, match=r"no COSMIC 3\.9; it has 3\.6"):
        resolve_catalogues(["cosmic-3.9"])


def test_only_restricts_the_types_that_it_names():
    catalogues = {"SBS96": PUBLISHED, "ID83": load_catalogue(ID83, PUBLISHED_CATALOGUE)}
    selected = select_signatures(catalogues, ["SBS5", "SBS1"], ["ID1"])
    assert selected["SBS96"].names == ("SBS1", "SBS5") and selected["SBS96"].is_clock_like.all()
    assert selected["ID83"].names == catalogues["ID83"].names[1:]
    with pytest.raises(UsageError, match="not in the catalogue"):
        select_signatures(catalogues, ["SBS999"], [])
