"""What every model must keep to, and the example of docs/code.md."""

import re
import shutil
import sys

import pytest

from persuasion_core import jit
from persuasion_core.models import MODELS
from tests.commands import ROOT, must

PACKAGE = ROOT / "persuasion_core"
PROGRAM = """
import pandas, persuasion_core
frame = pandas.DataFrame({"item_id": "a", "rating": [4, 5, 3], "time": ["2024-01-01"] * 2 + ["2024-01-06"]})
result = persuasion_core.analyze(frame, {"pace.days": 10})
print(result.items["pace"].item(), result.categories["usual_pace"].item())
"""


@pytest.mark.parametrize("model", MODELS)
def test_a_model_imports_only_what_its_kernels_cache_covers(model):
    text = "".join(path.read_text() for path in (PACKAGE / model).glob("*.py"))
    imported = set(re.findall(r"from persuasion_core\.(\w+)", text))
    assert {name for name in imported if (PACKAGE / name).is_dir()} == {model}
    assert not re.search(r"^(import|from) (pandas|pyarrow|pyspark)", text, re.MULTILINE)


def test_an_edit_to_a_constant_changes_the_kernels_cache(tmp_path):
    package = shutil.copytree(PACKAGE / "herding", tmp_path / "herding")
    before = jit._cache_folder.__wrapped__(package)
    with (package / "model.py").open("a") as file:
        file.write("TREND_SCALES = (1.0,)\n")
    assert jit._cache_folder.__wrapped__(package) != before


@pytest.mark.slow
def test_the_model_in_the_docs_works_as_written(tmp_path):
    package, page = (
        shutil.copytree(PACKAGE, tmp_path / "persuasion_core"),
        (ROOT / "docs/code.md").read_text(),
    )
    (package / "pace").mkdir()
    for name, code in re.findall(r"```python\n# (\S+)\n(.*?)```", page, re.DOTALL):
        if name == "models.py":
            first, *_, line = code.splitlines(keepends=True)
            code = (package / name).read_text().replace("\n\nMODELS =", f"{line}\n\nMODELS =")
            code = code.replace("from persuasion_core.present", f"{first}from persuasion_core.present")
        (package / name).write_text(code)
    assert must(sys.executable, "-c", PROGRAM, cwd=tmp_path).stdout.split() == ["5.0", "5.0"]
