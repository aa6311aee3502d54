import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from conversations.history.markdown import render_answer
from conversations.transfer.download import harmless, plain_text
from tests.scripted_model import Reply
from tests.support.branching import edit
from tests.support.clients import expect

VIEWER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
PIECES = [*"#>-+=*_`~|[]()!<&\\:1. \n\ta", "```", "<b>", "&amp;", "![a](b)", "---", "    ", "[1]"]


def test_a_download_has_the_shown_branch_and_its_sources(asker, model, shop):
    chat = asker.start(title='Refunds <b>"é"/.. #')
    old = asker.ask(chat, "Are electronics final sale?")
    model.script(Reply(["They take **5 to 7** business days [1]."]))
    edit(asker, chat, old["parent"], "# How long do <i>refunds</i> take?")
    response = asker.get(f"conversations/{chat}/markdown/", headers={"Accept": "text/markdown"})
    assert response.headers["Content-Type"] == "text/markdown; charset=utf-8"
    assert response.headers["Content-Disposition"] == (
        "attachment; filename*=utf-8''refunds-b%C3%A9.md"
    )
    assert VIEWER.render(response.text).splitlines() == [
        "<h1>Refunds &lt;b&gt;&quot;é&quot;/.. #</h1>",
        "<h2>You</h2>",
        "<p># How long do &lt;i&gt;refunds&lt;/i&gt; take?</p>",
        "<h2>ragchat (AI)</h2>",
        "<p><em>Written by scripted.</em></p>",
        "<p>They take <strong>5 to 7</strong> business days [1].</p>",
        "<h3>Sources</h3>",
        "<p>[1] refunds.txt</p>",
        "<blockquote>",
        "<p>Refunds take 5 to 7 business days.</p>",
        "</blockquote>",
    ]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_peoples_text_stays_text(text):
    blocks = VIEWER.parse(plain_text(text))
    inline = [token for block in blocks for token in block.children or ()]
    assert {block.tag for block in blocks} <= {"p", ""}
    assert {token.type for token in inline} <= {"text", "hardbreak"}
    assert "".join("".join(token.content for token in inline).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "answer",
    [
        "See ![this](https://example.org/?q=secret)",
        "[Run](javascript:alert(1))",
        "```python\nstopped_here(",
        "[1]: https://example.org/",
        "$a <img src=x> b$",
        "|" + "a|" * 64 + "`a | <b>` |\n" + "|-" * 66,
    ],
)
def test_an_answer_that_would_act_in_a_viewer_is_fenced_whole(answer):
    fence, *rest = VIEWER.parse(f"{harmless(answer)}\n\nNext")
    assert (fence.type, fence.content, len(rest)) == ("fence", f"{answer}\n", 3)


@pytest.mark.parametrize(
    "answer",
    [
        "Use **List<String>**, `Map<K, V>` or \\<T>.",
        "<img src=x>\n\n<!-- never closed",
        "One<br>line\n\n```\n<br>\n```",
        "| a | b |\n|-|-|\n| one<br>two | `<br>` <b> |",
        "| `a | <b>` |\n|-|-|",
        "".join(f"{'  ' * depth}- x\n" for depth in range(12)) + "\nAfter",
    ],
)
def test_what_looks_like_html_downloads_as_it_is_on_the_page(answer):
    assert VIEWER.render(harmless(answer)).replace("<br>", "<br>\n") == render_answer(answer, [])


@given(
    st.lists(st.sampled_from([*PIECES, "$", "<i>", "http://a.b/", "⸢1⸣"]), max_size=30).map("".join)
)
def test_no_answer_brings_html_into_a_viewer(answer):
    assert not re.search("<(b|i|img)[ >]", VIEWER.render(harmless(answer)))


def test_an_ordinary_answer_keeps_its_markdown():
    answer = "Use `<b>` [1], or [this](https://example.org/):\n\n```html\n<b>x</b>\n```\n\n- a < b"
    assert harmless(answer) == answer


def test_a_pin_is_kept_and_does_not_count_as_use(member):
    chat, other = member.start(), member.start()
    before = expect(member.get(f"conversations/{chat}/"))
    pinned = expect(member.patch(f"conversations/{chat}/", json={"pinned": True}))
    assert pinned == before | {"pinned": True} != before
    member.ask(chat, "Hello")
    for flag, expected in (("true", chat), ("false", other)):
        listed = expect(member.get("conversations/", params={"pinned": flag}))["results"]
        assert [each["id"] for each in listed] == [expected]
    assert member.patch(f"conversations/{chat}/", json={"pinned": "maybe"}).status_code == 400
