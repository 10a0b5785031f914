"""The notebooks, executed as they are and on other lakes."""

import json
from pathlib import Path

import numpy as np
import pytest

from persuasion_core import Settings
from persuasion_core.studies.example import example_lake
from persuasion_core.studies.simulate import Segment
from tests.shop import run, saved, shop

ROOT = Path(__file__).parents[1]
NAMES = ("tour", "xie", "wang")
CHARTS = {"tour": 4, "xie": 13, "wang": 9}


def path_of(name):
    return ROOT / "notebooks" / f"{name}.ipynb"


def sets_lake(cell):
    return cell["cell_type"] == "code" and "".join(cell["source"]).startswith("LAKE = ")


@pytest.fixture(scope="module")
def lakes(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lakes")
    half_stars = shop(600)
    half_stars["rating"] -= np.random.default_rng(0).integers(2, size=len(half_stars)) / 2
    run(saved(half_stars, folder / "half-stars.csv"), folder / "ten")
    paper = Settings.load(ROOT / "conf/wang.toml", ["cascade.min_ratings=1000"])
    return {
        "ten levels": str(folder / "ten"),
        "tiny": example_lake(folder / "tiny", segments=[Segment("Maps", 3, 12)]),
        "the papers' settings": example_lake(folder / "paper", paper, [Segment("Books", 200, 10_000)]),
    }


@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_has_no_outputs_and_one_line_that_names_the_lake(name):
    cells = json.loads(path_of(name).read_text(encoding="utf-8"))["cells"]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    assert [len(cell["source"]) for cell in cells if sets_lake(cell)] == [1]


@pytest.mark.slow
@pytest.mark.parametrize("lake", ["as it is", "ten levels", "tiny", "the papers' settings"])
@pytest.mark.parametrize("name", NAMES)
def test_a_notebook_runs_and_draws_its_figures(name, lake, lakes, tmp_path, monkeypatch):
    import nbformat
    from jupyter_client import AsyncKernelManager
    from nbclient import NotebookClient

    notebook = nbformat.read(path_of(name), as_version=4)
    if lake in lakes:
        next(filter(sets_lake, notebook.cells)).source = f"LAKE = {lakes[lake]!r}"
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.setenv("JAVA_HOME", str(tmp_path / "no-java"))
    monkeypatch.chdir(tmp_path)
    # A relative name keeps the sockets' paths under the system's limit.
    kernel = AsyncKernelManager(kernel_name="python3", transport="ipc", ip="kernel")
    NotebookClient(notebook, km=kernel, timeout=600).execute(cleanup_kc=True)

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert [output.text for output in outputs if output.get("name") == "stderr"] == []
    pictures = [
        output.data["image/svg+xml"] for output in outputs if "image/svg+xml" in output.get("data", ())
    ]
    too_short_to_backtest = (name, lake) == ("wang", "tiny")
    assert len(pictures) == CHARTS[name] - too_short_to_backtest
    if lake == "as it is":
        assert not any("Nothing to draw" in picture for picture in pictures)
