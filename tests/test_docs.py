import re
import runpy
import shlex

import pytest

from tests.commands import ROOT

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
    for block in blocks(PAGES[0], "python") + blocks(ROOT / "docs/tables.md", "python"):
        exec(block, {"spark": spark})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_make_targets_exist(page):
    text, makefile = page.read_text(), (ROOT / "Makefile").read_text()
    assert [
        link for link in re.findall(r"\]\((?!http)([^)#]+)", text) if not (page.parent / link).exists()
    ] == []
    targets = re.findall(r"(?:`|^)make ([a-z][\w-]+)", text, re.MULTILINE)
    assert [target for target in targets if f"\n{target}:" not in makefile] == []
    assert page == PAGES[0] or f"docs/{page.name}" in PAGES[0].read_text()
