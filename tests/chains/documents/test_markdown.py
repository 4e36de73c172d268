import html
import re
from pathlib import Path

import pytest

import analytic
from analytic import catalogue
from chains._documents.blocks import Equation, Heading, Items, Math, TextTable
from chains._documents.document import Document

markdown_it = pytest.importorskip("markdown_it", reason="markdown-it-py reads the Markdown back")

OPENINGS = [
    "1. Roll",
    "12) Roll",
    "3.",
    "1.5 rolls",
    "---",
    "- - -",
    "-",
    "-1",
    "+",
    "#",
    "## a",
    "    a",
    "C #",
    "a ##",
]


@pytest.mark.parametrize("text", OPENINGS)
def test_text_is_not_read_as_a_list_a_rule_a_heading_or_code(text):
    page = markdown_it.MarkdownIt().render(Document([Heading(text), text, Items([text])], title=text).markdown())
    assert re.findall(r"<(\w+)", page) == ["h3", "h4", "p", "ul", "li"]
    assert [html.unescape(words) for words in re.findall(r">([^<\n]+)<", page)] == [text.strip()] * 4


MATHS = re.compile(r"\$\$.+?\$\$|\$[^$]+\$", re.DOTALL)


def assert_maths_survives(markdown):
    """GitHub looks for maths in what CommonMark leaves, and Jupyter in the source."""
    source = re.sub(r"(?s)```.*?```|`[^`]*`|^> ?|\n>(?= |\n)", "", markdown)
    page = markdown_it.MarkdownIt().enable(["table", "strikethrough"]).render(source)
    assert [html.unescape(found) for found in MATHS.findall(page)] == MATHS.findall(source)
    assert not any("<" in found for found in MATHS.findall(page))


@pytest.mark.parametrize(
    "latex",
    [
        r"a\,b\;c\!d",
        r"- \frac{1}{2}",
        r"\begin{cases} 1 & x < y \\[1.5ex] 2 & x > y \\ 3 \end{cases}",
        r"\mathrm{a}_{1} + \mathrm{b}_{2} + H_{n} + f(x)_n",
        r"\left\{ |x| \right\} * y * z ~~a~~ [x](y)",
        r"\mathit{p\_win} \mathit{p\_loss}",
    ],
)
def test_maths_is_the_same_on_github_and_in_jupyter(latex):
    maths = Math(latex, "")
    assert_maths_survives(
        Document([Equation(latex, ""), (maths, " and ", maths), TextTable([maths], [[maths]])]).markdown()
    )


@pytest.mark.slow
def test_whole_pages_keep_their_maths():
    coupon = catalogue.load("coupon")
    for page in (analytic.prove(coupon.steps().variance()), catalogue.load("biased-ruin")(4, 2).steps().solution()):
        assert "$$" in page.markdown()
        assert_maths_survives(page.markdown())


ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name)
def test_the_manual_keeps_its_maths(page):
    assert_maths_survives(page.read_text(encoding="utf-8"))
