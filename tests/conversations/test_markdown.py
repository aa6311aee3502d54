import html
import re

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from conversations.history.markdown import as_markdown, citations_in, render_answer
from ragchat.base.text import clean_line

MARKUP = [*"\\`*_~|<>&#;![]()^:,.+=-12 aé", "](", "[1]", "&amp;", "http://a.example", "2024", "<b>"]
lines = (st.lists(st.sampled_from(MARKUP)).map("".join) | st.text()).map(clean_line).filter(bool)


@settings(max_examples=400)
@given(lines)
@example("2024. That was the year.")
@example("1.")
@example("[see [2]](http://a.example)")
@example("![a [b]](c)")
def test_a_quoted_line_shows_as_its_own_text(line):
    for ending, shown in [("", ""), (" [1]", " <button>1</button>")]:
        rendered = re.sub(
            "<button .*?>", "<button>", render_answer(as_markdown(line) + ending, [1, 2])
        )
        assert rendered == f"<p>{html.escape(line, quote=False)}{shown}</p>\n"


def test_ordinary_prose_gets_no_escapes():
    line = "Refunds (see snake_case [a] & co.) take 5-7 days, if x < 3.5 for #2!"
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
