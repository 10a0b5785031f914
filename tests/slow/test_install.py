"""The package as others get it, outside the checkout."""

import os
import shutil
import sys

import pytest

from tests.commands import ENV, ROOT, call, must

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_runs_after_installing(tmp_path, origin):
    must(sys.executable, "-m", "venv", tmp_path / "env")
    wanted = f"git+{ROOT.as_uri()}"
    if origin == "wheel":
        must("pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT)
        (wanted,) = tmp_path.glob("*.whl")
    must(tmp_path / "env/bin/pip", "install", wanted)
    done = must(tmp_path / "env/bin/persuasion", "demo", cwd=tmp_path, env=dict(os.environ))
    assert done.stdout.strip() == str(tmp_path / "persuasion-demo" / "report.html")
    assert all(
        f" {verdict} " in done.stderr for verdict in ("herding", "drift", "both", "none", "too_little_data")
    )


def test_without_java_or_an_installer_set_up_says_what_to_install(tmp_path):
    (tmp_path / "sed").symlink_to(shutil.which("sed"))
    done = call("/bin/sh", ROOT / "conf/find-java.sh", tmp_path, env={"PATH": str(tmp_path)})
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "Install Java 17" in done.stderr


@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
def test_without_java_set_up_installs_one(tmp_path):
    (tmp_path / "env/bin").mkdir(parents=True)
    (java := tmp_path / "env/bin/java").write_text("#!/bin/sh\necho 'openjdk version \"11.0.2\"' >&2\n")
    java.chmod(0o755)
    env = {name: value for name, value in ENV.items() if name != "JAVA_HOME"}
    must(
        "sh",
        ROOT / "conf/find-java.sh",
        tmp_path / "env",
        env=env | {"PATH": f"{java.parent}:{ENV['PATH']}"},
        cwd=tmp_path,
    )
    assert 'version "17' in must(java, "-version").stderr
