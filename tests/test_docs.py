import re
import runpy
import shlex
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from persuasion_core.pipeline import job
from tests.commands import ROOT, must
from tests.shop import saved

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def test_the_references_match_the_code():
    for path, text in runpy.run_path(str(ROOT / "docs/references.py"))["pages"]().items():
        assert path.read_text() == text, "run `make docs`"


def test_the_examples_run(spark, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = [line for block in blocks(PAGES[0], "sh") for line in block.splitlines()]
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("persuasion ")]
    assert len(commands) > 4
    for command in commands:
        result = cli(*command)
        assert result.code == 0, (command, result.err)
    past = blocks(ROOT / "docs/report.md", "python")[0]
    for block in [*blocks(PAGES[0], "python"), *blocks(ROOT / "docs/tables.md", "python"), past]:
        exec(block, {"spark": spark})


@pytest.mark.slow
def test_the_tutorial_prints_what_it_shows(data_dir, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("persuasion_core.cli.run.run_job", partial(job.run_job, in_memory=True))
    rows = pd.read_csv(data_dir / "ratings/yelp.csv.gz", dtype=str).drop(columns="filtered")
    saved(rows[rows["date"] <= "2014-12-01"], tmp_path / "exports/history.csv")
    saved(rows[rows["date"].between("2014-12-02", "2014-12-05")], tmp_path / "2014-12-05.csv")
    steps = re.split(r"^\$ ", "".join(blocks(ROOT / "docs/tutorial.md", "console")), flags=re.MULTILINE)[1:]
    assert len(steps) > 8
    for command, *shown in map(str.splitlines, steps):
        if not command.startswith("persuasion "):
            must("sh", "-c", command)
            continue
        arguments, _, target = command.partition(" > ")
        result = cli(*shlex.split(arguments)[1:])
        assert result.code == 0, (command, result.err)
        if target:
            Path(target).write_text(result.out)
        printed = [line.rstrip() for line in (result.out + result.err).splitlines()]
        assert [line for line in shown if line not in ("...", *printed)] == [], "\n".join(printed)


def headings(page):
    titles = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text, makefile = page.read_text(), (ROOT / "Makefile").read_text()
    assert [
        link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()
    ] == []
    places = re.findall(r"\]\((?!http)([^)#]*)#([^)]+)", text)
    assert [place for link, place in places if place not in headings(page.parent / (link or page.name))] == []
    targets = re.findall(r"(?:`|^)make ([a-z][\w-]+)", text, re.MULTILINE)
    assert [target for target in targets if f"\n{target}:" not in makefile] == []
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text()
