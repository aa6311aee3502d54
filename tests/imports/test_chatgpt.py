import json

import pytest

from conversations.transfer.imports.products import drafts
from tests.support.foreign_exports import canvas_call, gpt_chat, mark, node, read

PAGE = {"title": "Tides [2024]", "url": "https://sea.example/a_(b)"}
LINK = "[Tides (2024)](https://sea.example/a_%28b%29)"
CITE, URL = mark("cite", "turn0search0"), mark("url", "the table", "turn0search1")
MATH = json.dumps({"math_block_widget_always_prefetch_v2": {"content": r"e^{i\pi}"}})
RESULT = {"turn_index": 4, "ref_type": "search", "ref_index": 1}
METADATA = {
    "content_references": [
        {"matched_text": CITE, "items": [PAGE, PAGE]},
        {"matched_text": URL, "item": PAGE},
        {"matched_text": mark("filecite", "turn0file0"), "name": "plan.pdf"},
    ],
    "search_result_groups": [{"entries": [PAGE | {"ref_id": RESULT}]}],
    "writing_blocks": {"7": {"content": "As I left it"}},
    "citations": [{"start_ix": 4, "metadata": PAGE}],
}


@pytest.mark.parametrize(
    ("text", "shown", "left_out"),
    [
        (f"High. {CITE}", f"High. ({LINK})", {}),
        ("Low.【3†L1-L9】", f"Low. ({LINK})", {}),
        ("Soon " + mark("filecite", "turn0file0"), "Soon (plan.pdf)", {}),
        ("Maybe " + mark("cite", "turn9news9") + ".", "Maybe.", {"citations": 1}),
        (f"See {URL}.", "See [the table](https://sea.example/a_%28b%29).", {}),
        (mark("url", "Docs", "https://d.example"), "[Docs](https://d.example)", {}),
        (mark("url", "Docs", "javascript://%0aalert(1)"), "Docs", {}),
        ("By " + mark("entity", r'["people","Ann \"Bo\" Lee","poet"]'), 'By Ann "Bo" Lee', {}),
        ("Buy " + mark("product_entity", '["turn0product1","Kettle 2"]'), "Buy Kettle 2", {}),
        (mark("products", '{"selections":[["p1","Pan"],["p2","Pot"]]}'), "Pan, Pot", {}),
        ("So " + mark("genui", MATH), r"So \[e^{i\pi}\]", {}),
        ("Look " + mark("image_group", '{"query":["herons"]}'), "Look", {"widgets": 1}),
        ('<Entity value="Hull"/> <Cite refs={["turn4search1"]}/>', f"Hull ({LINK})", {}),
        ('<WritingBlock id="7" variant="document">Draft</WritingBlock>', "As I left it", {}),
        ("[Get it](sandbox:/mnt/data/a.csv)", "Get it (not imported)", {"files": 1}),
        (
            ':::writing{variant="email" id="1" subject="Hi {you}"}\nDear Bo\n:::\nDone.',
            "**Subject: Hi {you}**\n\n\nDear Bo\n\nDone.",
            {},
        ),
        ("```\n:::writing{}\n:::\n```", "```\n:::writing{}\n:::\n```", {}),
    ],
)
def test_a_mark_becomes_what_was_shown_or_is_counted(text, shown, left_out):
    chat = gpt_chat("c", node("a", "root", "assistant", text, metadata=METADATA))
    assert read(chat) == ([shown], left_out)


def test_links_cannot_swell_an_answer_without_end():
    chat = gpt_chat("c", node("a", "root", "assistant", CITE * 9, metadata=METADATA))
    assert read(chat)[0][0].count(LINK) == 9
    long = {"content_references": [{"matched_text": CITE, "url": PAGE["url"] + "x" * 1900}]}
    texts, left_out = read(gpt_chat("c", node("a", "root", "assistant", CITE * 999, metadata=long)))
    assert len(texts[0]) < 100_000 and left_out["citations"] > 900


def edited(text, *updates):
    return read(
        gpt_chat(
            "c",
            *canvas_call("c", "root", "create", "d", name="Plan", type="document", content=text),
            node("q", "c+", "user", "Change it."),
            *canvas_call("u", "q", "update", "d", updates=updates),
            node("a", "u+", "assistant", "Changed."),
        )
    )[0]


@pytest.mark.parametrize(
    ("pattern", "replacement", "multiple", "text"),
    [
        (".*", r"New \n", True, r"New \n"),
        (r"[\s\S]*", "New", True, "New"),
        ("tea", "café", False, "One café.\nTwo tea."),
        (r"^(\w+) tea", r"\1 \alpha", True, "One \\alpha.\nTwo \\alpha."),
        ("One.*Two", "Three", False, "Three tea."),
    ],
)
def test_a_canvas_is_shown_as_each_answer_left_it(pattern, replacement, multiple, text):
    update = {"pattern": pattern, "replacement": replacement, "multiple": multiple}
    assert edited("One tea.\nTwo tea.", update) == [
        "**Plan**\n\nOne tea.\nTwo tea.",
        "Change it.",
        f"**Plan**\n\n{text}\n\nChanged.",
    ]


@pytest.mark.parametrize("pattern", ["absent", "(unclosed", "a(?=b)", "(a+)+$"])
def test_an_edit_that_does_not_fit_keeps_its_words(pattern, capfd):
    texts = edited("a" * 5000 + "b", {"pattern": pattern, "replacement": "New words"})
    assert texts[-1] == "**A change to Plan**\n\nNew words\n\nChanged."
    assert not capfd.readouterr().err


def test_edits_cannot_swell_a_canvas_without_end(monkeypatch):
    monkeypatch.setattr(drafts, "MAX_CHARACTERS", 300_000)
    doubling = [{"pattern": "(.+)", "replacement": r"\1\1"}] * 60
    assert sum(map(len, edited("ab", *doubling))) < 300_000


def test_each_branch_and_each_canvas_has_its_own_text():
    def change(key, new):
        return canvas_call(key, "q", "update", "x", updates=[{"pattern": "1", "replacement": new}])

    chat = gpt_chat(
        "c",
        *canvas_call("x", "root", "create", "x", name="X", type="code/python", content="x = 1"),
        *canvas_call("y", "x+", "create", "y", name="Y", type="document", content="Day 1"),
        node("q", "y+", "user", "More."),
        *change("two", "2"),
        *change("three", "3"),
    )
    assert read(chat)[0][2:] == [f"**X**\n\n```python\nx = {n}\n```" for n in (2, 3)]


@pytest.mark.parametrize("written", [json.dumps, dict])
def test_a_research_report_is_an_answer(written):
    report = {"content": {"parts": [f"# Tides\n\nTwice a day. {CITE}"]}, "metadata": METADATA}
    state = {"chatgpt_sdk": {"widget_state": written({"report_message": report})}}
    chat = gpt_chat("c", node("r", "root", "tool", "A widget was shown.", metadata=state))
    assert read(chat) == ([f"# Tides\n\nTwice a day. ({LINK})"], {})


def test_what_is_not_text_is_counted_once_by_its_kind():
    picture, sound = ({"content_type": f"{kind}_asset_pointer"} for kind in ("image", "audio"))
    files = [{"name": "a.png", "mime_type": "image/png"}, {"name": "b.pdf"}]
    chat = gpt_chat(
        "c",
        node("q", "root", "user", picture, sound, {"text": "Hi"}, metadata={"attachments": files}),
        node("think", "q", "assistant", kind="thoughts"),
        node("call", "think", "assistant", "{}", recipient="dalle.text2im"),
        node("drawn", "call", "tool", picture),
    )
    assert read(chat) == (
        ["Hi\n\n(Not imported: a.png)\n\n(Not imported: b.pdf)"],
        {"pictures": 2, "files": 1, "recordings": 1, "reasoning": 1, "tool_steps": 1},
    )
