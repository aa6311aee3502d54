import html
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from conversations.history.markdown import as_markdown, citations_in, render_answer
from ragchat.base.text import clean_line

MARKUP = [
    *"\\`*_~|<>&#;![]()^:,.+=-12 aé$",
    "](",
    "[1]",
    "&amp;",
    "http://a.example",
    "2024",
    "<b>",
]
lines = (st.lists(st.sampled_from(MARKUP)).map("".join) | st.text()).map(clean_line).filter(bool)


@settings(max_examples=400)
@given(lines)
@example("2024. That was the year.")
@example("1.")
@example("$x$ $$y$$ \\(z\\) [1] = [a](b)")
@example("[see [2]](http://a.example)")
@example("![a [b]](c)")
def test_a_quoted_line_shows_as_its_own_text(line):
    for ending, shown in [("", ""), (" [1]", " <button>1</button>")]:
        rendered = re.sub(
            "<button .*?>", "<button>", render_answer(as_markdown(line) + ending, [1, 2])
        )
        rendered = re.sub("</?a\\b.*?>", "", rendered)  # an address in it is a link
        assert rendered == f"<p>{html.escape(line, quote=False)}{shown}</p>\n"


def test_ordinary_prose_gets_no_escapes():
    line = "Refunds (see snake_case [a] & co.) take 5-7 days and $5, if x < 3.5 for #2!"
    assert as_markdown(line) == line


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script>",
        '<img src="http://a.example/x" onerror="alert(1)">',
        "![chart](http://a.example/x?secret)",
        "[![chart](http://a.example/x)](javascript:alert(1))",
        "[click](javascript:alert(1)) <javascript:alert(1)> [d](data:text/html,x)",
        "[out](/sign-out/) [far](//a.example)",
        '<button class="citation" data-source="1">1</button>',
        '```"><script>\ncode\n```',
    ],
)
def test_an_answer_can_neither_run_nor_load_anything(text):
    tags = "".join(re.findall(r'<(?:[^>"]|"[^"]*")*>', render_answer(text, [1])))
    assert not re.search(r"href=|src=|<img|<button", tags)
    assert set(re.findall(r"<(\w+)", re.sub('"[^"]*"', "", tags))) <= {"p", "a", "pre", "code"}


def test_a_link_opens_elsewhere_and_tells_nothing():
    rendered = render_answer("[Portal](https://a.example/)", [])
    for attribute in ('href="https://a.example/"', 'target="_blank"', 'rel="noopener noreferrer"'):
        assert attribute in rendered


def test_tables_and_code_are_kept_without_inline_styles():
    rendered = render_answer("| a |\n|--:|\n| 1 |\n\n```python\nx[1] < 2\n```", [1])
    assert '<td class="align-right">1</td>' in rendered
    assert '<code class="language-python">x[1] &lt; 2\n</code>' in rendered


@pytest.mark.parametrize(
    ("text", "cited"),
    [
        ("Yes [1][2].", {1, 2}),
        ("Yes [1, 7].", {1}),
        ("Yes [^2].", {2}),
        ("Yes [1].\n\n[1]: returns.txt", {1}),
        ("`a[1]` and [2](https://a.example/)", set()),
    ],
)
def test_citations_are_read_outside_code_and_links(text, cited):
    assert citations_in(text, [1, 2]) == cited


@pytest.mark.parametrize(
    "text",
    [
        r"So \(x^2\) it is",
        r"So \[x^2\] it is",
        "So $x^2$ and $5",
        "设$x^2$为",
        "So $$x^2$$.",
        "So:\n\\[\nx^2\n=\n- 5% + a_1 * b_2 * c[1]\n\\]\nDone",
        "1. So\n   $$\n   x^2 \\\\\n   + y \\tag{1}\n   $$",
        "| a |\n|-|\n| $x^2$ |",
    ],
)
def test_a_formula_is_mathml(text):
    rendered = render_answer(text, [1])
    assert rendered.count("<math") == 1 and "<msup><mi>x</mi><mn>2</mn></msup>" in rendered
    assert not re.search('style="(?!true)|<em|<h1|<ul|<button', rendered)
    assert ("%" in rendered) == ("%" in text)


@pytest.mark.parametrize(
    "text",
    [
        "$5 and $10",
        "From $5-$10, or US$7/CA$9",
        "5$ or 10$, and $5 (or 4$)",
        "Price ($) and tax ($)",
        "Rated $$ and $$, not $$$",
        "Set $HOME/$USER_NAME",
        r"$\nonsense{x}$",
        r"$\def\a{xx}\a\a$",
        "$" + "{" * 100_000 + "^$",
        "$" + "x^{" * 100 + "x" + "}" * 100 + "$",
    ],
    ids=lambda text: text[:20],
)
def test_prices_and_what_cannot_be_read_stay_as_written(text):
    assert render_answer(text, []) == f"<p>{text}</p>\n"


def test_escaped_brackets_and_code_are_no_formulas():
    assert render_answer(r"\[Your name\] `$x$`", []) == "<p>[Your name] <code>$x$</code></p>\n"


def test_a_doubt_inside_a_formula_takes_in_all_of_it():
    text = "$$\nx = 25\n$$"
    rendered = render_answer(text, [], [(text.index("x"), text.index("5") + 1, 0)])
    assert re.match('<p><span class="doubt"><math.*<mn>25</mn></math></span>', rendered)


@pytest.mark.parametrize(
    ("text", "addresses"),
    [
        ("See https://a.example/x_y?a=1&b=2.", ["https://a.example/x_y?a=1&amp;b=2"]),
        (
            "(https://a.example/A_(b)), www.b.example!",
            ["https://a.example/A_(b)", "https://www.b.example"],
        ),
        (
            "**https://a.example/x**[1] https://a.example/y[1]",
            ["https://a.example/x", "https://a.example/y"],
        ),
        ("见https://a.example/x。然后", ["https://a.example/x"]),
        (as_markdown("https://a.example/~me/_x"), ["https://a.example/~me/_x"]),
        ("[https://a.example/](https://b.example/)", ["https://b.example/"]),
        ("`https://a.example/` notes.md https://", []),
    ],
)
def test_a_bare_address_is_a_link(text, addresses):
    assert re.findall('href="(.*?)"', render_answer(text, [1])) == addresses


@pytest.mark.parametrize("depth", [10, 20, 60])
def test_nothing_is_lost_in_or_after_a_deep_list(depth):
    text = "".join(f"{'  ' * level}- item\n" for level in range(depth)) + "\nAfter"
    rendered = render_answer(text, [])
    assert rendered.count("item") == depth and rendered.count("<ul>") == min(depth, 20)
    assert rendered.endswith("<p>After</p>\n")


@pytest.mark.parametrize(("columns", "tables"), [(256, 1), (1000, 1), (60, 1), (60, 20)])
def test_a_table_of_short_rows_grows_no_faster_than_its_text(columns, tables):
    text = ("|a" * columns + "\n" + "|-" * columns + "\n" + "x\n" * 256 + "\n") * tables
    rendered = render_answer(text, [])
    assert len(rendered) < 15 * len(text) and rendered.count("x") == 256 * tables
