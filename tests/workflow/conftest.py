import pytest

from tests.workflow.workspace import Workspace


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """The tiny study, run to the end. Tests only read it."""
    workspace = Workspace.create(tmp_path_factory.mktemp("built") / "a folder with spaces")
    workspace.output = workspace.snakemake("--quiet", "rules", "host")
    return workspace


@pytest.fixture
def workspace(built, tmp_path):
    return built.copy(tmp_path / "my copy")


@pytest.fixture
def fresh(tmp_path):
    return Workspace.create(tmp_path / "fresh clone")
