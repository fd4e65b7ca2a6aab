import re
from pathlib import Path

from explorer.experiment.manual import page

ROOT = Path(__file__).parents[1]


def test_the_page_of_settings_is_current():
    assert (ROOT / "docs" / "settings.md").read_text(encoding="utf-8") == page() + "\n"


def test_every_link_leads_somewhere_and_the_readme_lists_every_page():
    pages = sorted((ROOT / "docs").glob("*.md"))
    for source in [ROOT / "README.md", *pages]:
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", source.read_text(encoding="utf-8")):
            assert (source.parent / target).exists(), (source.name, target)
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [each.name for each in pages if f"docs/{each.name}" not in readme] == []
