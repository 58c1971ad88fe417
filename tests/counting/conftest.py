import pytest
from counting.builders import SEQUENCE, format_fasta

import mutaprint


@pytest.fixture(scope="session", autouse=True)
def genome_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MUTAPRINT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def genome(tmp_path_factory):
    path = tmp_path_factory.mktemp("genome") / "genome.fa"
    path.write_text(format_fasta({"1": SEQUENCE, "X": SEQUENCE, "MT": SEQUENCE}))
    return path


@pytest.fixture
def write(tmp_path):
    def write_file(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_file


@pytest.fixture
def count_text(write, genome):
    """Count one file's content on the small genome."""

    def run(content, name="S.vcf", **options):
        return mutaprint.count(write(name, content), **{"genome": genome, **options})

    return run
