"""Whatever the manual points at exists."""

import re
from pathlib import Path
from pkgutil import iter_modules, resolve_name

import pytest

import nextview

ROOT = Path(__file__).resolve().parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
MODULES = "|".join(
    module.name for module in iter_modules(nextview.__path__) if module.name not in ("model", "recognizer")
)
"""Those that the examples do not also use as the names of variables."""


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES.values(), ids=PAGES)
def test_links_and_paths_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (path or page.name)
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
    paths = re.findall(r"[` ]((?:benchmarks|config|scripts|test)/[\w/-]+\.(?:py|yaml|xml|json))", page.read_text())
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_the_modules_and_functions_that_it_names_exist():
    text = "".join(page.read_text() for page in PAGES.values())
    names = set(re.findall(rf"`(?:nextview\.)?((?:{MODULES})(?:\.(?!(?:py|csv|json)`)\w+)+)`", text))
    assert names
    for name in names:
        assert resolve_name(f"nextview.{name}")


def test_what_its_examples_import_exists():
    text = "".join(page.read_text() for page in PAGES.values())
    imports = re.findall(r"^from nextview(?:\.[\w.]+)? import .*", text, re.MULTILINE)
    assert imports
    exec("\n".join(imports), {})
