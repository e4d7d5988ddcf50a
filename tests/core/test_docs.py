"""The docs name only what exists."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    def exists(file, anchor):
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text())
    assert [link for link in links if not exists(*link)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_and_functions_that_a_page_names_exist(page):
    def exists(path, name):
        file = next((folder / path for folder in (ROOT, ROOT / "tests") if (folder / path).exists()), None)
        return file and (not name or re.search(rf"(def|class) {name}\b", file.read_text()))

    named = re.findall(r"`(\w+/[\w/]+\.py)(?:::(\w+))?`", page.read_text())
    assert [one for one in named if not exists(*one)] == []
