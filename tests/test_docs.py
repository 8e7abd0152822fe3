"""The examples in the README and the manual run as written, from the installed wheel."""

import doctest
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

import tepal

ROOT = Path(__file__).parents[1]


def blocks(page, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)
    return [(language, code) for language, code in found if language in languages]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """An environment whose tepal is the built wheel, so that a file missing from it shows."""
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("uv is needed to build a wheel")
    folder = tmp_path_factory.mktemp("wheel")
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", folder, ROOT], check=True)
    zipfile.ZipFile(next(folder.glob("*.whl"))).extractall(folder / "site")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    return os.environ | {"PYTHONPATH": str(folder / "site"), "PATH": path}


def test_the_wheel_holds_every_file_of_the_package(installed):
    def files(folder):
        found = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(folder) for path in found}

    assert files(Path(installed["PYTHONPATH"]) / "tepal") == files(ROOT / "src/tepal")


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md", "docs/python.md"])
def test_the_examples_run(page, installed, tmp_path):
    examples, python = blocks(page, "sh", "python"), ""
    assert examples
    for language, code in examples:
        if language == "python":
            python += code
        if language == "sh" or page != "docs/python.md" or code == examples[-1][1]:
            # `run pytest` is this very run, and the servers' own tests start and stop them.
            lines = [
                line
                for line in code.splitlines()
                if not re.search("pytest|tepal (serve|app)|pip install", line)
            ]
            script = "\n".join(line.removeprefix("python run ") for line in lines)
            arguments = (
                ["sh", "-ec", script] if language == "sh" else [sys.executable, "-c", python]
            )
            done = subprocess.run(
                arguments, cwd=tmp_path, env=installed, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr


def test_the_example_study_runs(tmp_path):
    (tmp_path / "study.toml").write_text(blocks("docs/study-files.md", "toml")[0][1], "utf-8")
    assert len(tepal.study(tmp_path / "study.toml").figures["svm"]["values"]) == 5


def test_every_link_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for link in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / link).exists(), f"{page.name}: {link}"


@pytest.mark.parametrize(
    "name", ["compare", "explore", "study", "load", "load_run", "Run", "Model", "TepalClassifier"]
)
def test_the_docstring_examples_run(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runner = doctest.DocTestRunner()
    runner.run(doctest.DocTestParser().get_doctest(getattr(tepal, name).__doc__, {}, name, None, 0))
    assert runner.tries and not runner.failures
