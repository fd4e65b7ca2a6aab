"""`make install`, with stand-ins for Python and pip."""

import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("make"), reason="needs make")


@pytest.fixture
def install(tmp_path):
    for name in ("Makefile", "requirements.txt", "pyproject.toml"):
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    pip = tmp_path / ".venv" / "bin" / "pip"
    pip.parent.mkdir(parents=True)

    def run(pip_fails_on, python="true"):
        pip.write_text(f'#!/bin/sh\necho "pip $*"\ncase "$*" in *{pip_fails_on}*) exit 1;; esac\n')
        pip.chmod(0o755)
        return subprocess.run(["make", "install", f"PYTHON={python}"], cwd=tmp_path, capture_output=True, text=True)

    return run


def test_without_the_pins_it_installs_the_ranges(install):
    made = install(pip_fails_on="requirements.txt")
    assert made.returncode == 0 and "Trying the ranges" in made.stderr
    assert "pip install --quiet --editable .[chem]\n" in made.stdout


@pytest.mark.parametrize("python", ["true", "false"])
def test_where_nothing_installs_it_says_what_is_supported(install, tmp_path, python):
    made = install(pip_fails_on="install", python=python)
    assert made.returncode and "Python 3.11 or later" in made.stderr and "Intel Mac" in made.stderr
    assert not (tmp_path / ".venv" / "installed").exists()
