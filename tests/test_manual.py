import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import readme_figures
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
README, DOCS = ROOT / "README.md", ROOT / "docs"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    """The file and the anchor of each link or picture that stays within the project."""
    for token in (child for block in tokens(page) for child in block.children or ()):
        url = urlsplit(token.attrs.get("href") or token.attrs.get("src") or "")
        if token.type in ("link_open", "image") and not url.scheme:
            yield (page.parent / url.path).resolve() if url.path else page, unquote(url.fragment)


def anchors(page):
    """Those that GitHub gives the headings."""
    blocks = tokens(page)
    titles = [blocks[i + 1].content for i, one in enumerate(blocks) if one.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


def test_the_readme_lists_every_page_and_every_picture_is_shown():
    assert set(DOCS.glob("*.md")) <= {file for file, _ in links(README)}
    assert set(DOCS.glob("*.png")) <= {file for page in PAGES for file, _ in links(page)}


def test_the_readme_has_the_figures_of_the_validation_and_performance_pages():
    readme, *sources = readme_figures.pages()
    assert readme == readme_figures.refreshed(readme, *sources), "run tools/readme_figures.py"


def test_each_figure_of_the_readme_comes_from_its_own_cell():
    def part(name, *rows):
        head = ["Head |\n|---"] * bool(rows)
        return f"<!-- {name} -->\n" + "".join(f"| {r} |\n" for r in [*head, *rows]) + "<!-- end -->"

    validation = (
        part("experiments", "All adult cases | 9 | 1% (11%) | 2% (22%) | 3% (33%)", "Fitted | 6")
        + part("standard", "a | yes", "b | **no**", "c | yes")
        + part("hindcasts", "a | **no**", "b | yes")
    )
    festivals = part("benchmark festivals", "`riverside` |  | 44 s, 245× real time")
    performance = festivals + part("benchmark day", "`mainstage`, 11.8 h | 20 min | 55 min")

    text = " ".join(readme_figures.refreshed(part("figures"), validation, performance).split())
    figures = re.findall(r"\d[\d,]*\d%?|\d%?", text)
    assert " ".join(figures) == "9 6 1% 2% 3% 11% 22% 33% 3 2 1 2 2,500 44 100,000 55"


def test_the_readme_begins_with_the_demo_and_the_tests():
    first, second, *_ = (block.content for block in tokens(README) if block.type == "fence")
    assert first.endswith("crowdsim demo\n")
    assert "/pytest" in second
