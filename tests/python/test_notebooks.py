import nbformat
import pytest
from conftest import ROOT
from nbclient import NotebookClient


def figures_in(notebook):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return sum("image/png" in output.get("data", {}) for output in outputs)


@pytest.mark.parametrize("path", sorted((ROOT / "notebooks").glob("*.ipynb")), ids=lambda path: path.stem)
def test_it_runs_and_is_committed_with_its_figures(path):
    """Each notebook asserts its own finding."""
    notebook = nbformat.read(path, as_version=4)
    committed = figures_in(notebook)
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": path.parent}}).execute()
    assert figures_in(notebook) == committed > 0
