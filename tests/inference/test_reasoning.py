import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ragchat.inference.reasoning import ReasoningFilter, Retract

FRAGMENTS = ["<think>", "</think>", "<", "</", "think>", "`", "```", "\n", " ", "a", "word"]
FRAGMENTS += ["<thought>", "</thought>", "<thinking>", "</thinking>", "[THINK]", "[/THINK]", "["]


def visible(chunks, *, expect_unopened=False):
    reasoning = ReasoningFilter(expect_unopened=expect_unopened)
    text = ""
    for piece in [piece for chunk in chunks for piece in reasoning.feed(chunk)]:
        text = "" if isinstance(piece, Retract) else text + piece
    return text + "".join(reasoning.finish()), reasoning.saw_unopened


@pytest.mark.parametrize(
    ("content", "answer", "unopened"),
    [
        ("\n<think>Hmm.</think>\n\nYes.", "Yes.", False),
        ("<think>Never closed", "", False),
        ("<think>Hmm.</think>Close it with </think>.", "Close it with </think>.", False),
        ("Hmm.\n</think>\n\nYes.", "Yes.", True),
        ("Maybe:\n```\nx\n```\nUse `x`.</think>Yes.", "Yes.", True),
        ("<thought>Hmm.</thought>Yes [1].", "Yes [1].", False),
        ("<thinking>Not </think> yet.</thinking>\nYes.", "Yes.", False),
        ("[THINK]Hmm.[/THINK]Yes.", "Yes.", False),
        ("<think>Hmm.</think>\n<think>More.</think>\nYes.", "Yes.", False),
        ("<think>Hmm.</think>Yes.<think>More.</think> Twice.", "Yes. Twice.", False),
        ("Hmm.</think><think>More.</think>Yes.", "Yes.", True),
        ("Yes.\n<thought>More.</thought>Twice.", "Yes.\nTwice.", False),
        ("Yes.\n<think>Never closed", "Yes.\n", False),
        (
            "<think>Hmm.</think>Use `<think>` and `</think>`.",
            "Use `<think>` and `</think>`.",
            False,
        ),
        ("<think>Hmm.</think>Open it with <think>.", "Open it with <think>.", False),
    ],
)
def test_reasoning_is_removed(content, answer, unopened):
    assert visible(content) == visible([content]) == (answer, unopened)


@pytest.mark.parametrize(
    "content",
    [
        "Models write <think>this</think> first.",
        "It ends with `</think>`.",
        "Like so:\n```xml\n</think>\n```",
        "<thinker> is no tag",
        "`<thought>` and `[THINK]` open it.",
        "Like so:\n```\n<thinking>\nHmm.\n</thinking>\n```",
        "Like so:\n\n    [THINK]Hmm.[/THINK]",
        "<thi",
        "See [",
        "1 </",
    ],
)
def test_a_mentioned_tag_is_ordinary_text(content):
    assert visible(content) == (content, False)


def test_reasoning_that_is_cut_short_is_not_taken_for_a_mention():
    reasoning = ReasoningFilter()
    assert reasoning.feed("<think>Hmm.</think>Yes.<think>But") == ["Yes."]
    assert reasoning.finish(is_cut_short=True) == []


def test_ordinary_text_is_not_delayed():
    reasoning = ReasoningFilter()
    assert [reasoning.feed(chunk) for chunk in ("A", " < b ")] == [["A"], [" < b "]]


def test_nothing_is_retracted_when_nothing_was_shown():
    assert ReasoningFilter().feed("Hmm.</think>Yes.") == ["Yes."]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    content=st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join),
    cuts=st.lists(st.integers(0, 50)).map(sorted),
    expected=st.booleans(),
)
def test_the_answer_does_not_depend_on_where_chunks_split(content, cuts, expected):
    chunks = [content[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    whole = visible([content], expect_unopened=expected)
    assert visible(chunks, expect_unopened=expected) == whole
    assert visible(list(content), expect_unopened=expected) == whole
