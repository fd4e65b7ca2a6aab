"""A layer that is added as the contributor's guide says works on every page and in the code export."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
USE_IT = """
import sys
from explorer.experiment import Experiment
assert Experiment(layer="contrast").layer_spec.title == "Contrast" and "torch" not in sys.modules

from pathlib import Path
import explorer
from explorer.app.headless import draw_page
from explorer.app.lenses.catalog import listed_pages
from tests.code import test_code
assert Path(explorer.__file__).is_relative_to(Path.cwd())

run, usual = (explorer.train("karate", layer=layer, epochs=20, device="cpu") for layer in ("contrast", "custom"))
assert run.metrics[-1]["train_loss"] < run.metrics[0]["train_loss"] / 2

def cards(run, page, tab):
    return {card.key: card for card in draw_page(run, page, tab).cards()}

for url, page in listed_pages(None).items():
    for tab in page.tabs:
        if "refusal" in cards(run, url, tab.key):  # such as Attention, which has nothing to show
            assert "refusal" in cards(usual, url, tab.key), (url, tab.key)
assert "tanh(W (" in cards(run, "layer", "steps")["equation"].body

from explorer.analysis.layer.toys import tiny
assert tiny("contrast", 0).steps.messages[0].shape == (3, 2)
for case in ("plain after=0", "rich", "rich aggregate=max", "many task=graph aggregate=sum features=one-hot"):
    test_code.test_the_script_is_the_same_model_and_trains_the_same_way(f"{case} layer=contrast")
"""


@pytest.mark.slow
def test_the_guides_layer_works_on_every_page_and_in_the_export(tmp_path):
    recipe = (ROOT / "docs/contributing.md").read_text().split("## Add a layer")[1].split("\n## ")[0]
    new_file, listing = re.findall(r"`(explorer/\S+\.py)`", recipe)[:2]
    code, line = re.findall(r"```\w+\n(.*?)```", recipe, re.DOTALL)
    for folder in ("explorer", "pages", "assets", "tests/code"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / new_file).write_text(code)
    (tmp_path / listing).write_text((ROOT / listing).read_text().replace(",\n)\n", f",\n{line})\n", 1))
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", USE_IT], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
