import json
from datetime import UTC, datetime

import pytest

from tests.support.erasing import said
from tests.support.foreign_exports import (
    NOON,
    claude_chat,
    claude_message,
    import_file,
    read,
    webui_chat,
    webui_message,
    zipped,
)
from tests.support.remembering import consent, settle, texts


def answer(content, **fields):
    return read(webui_chat(webui_message("a", None, "assistant", content, **fields)))


def branched(**fields):
    return webui_chat(
        webui_message("q", None, "user", "Tea?"),
        webui_message("a", "q", "assistant", "Green.", timestamp=(NOON + 5) * 1000),
        webui_message("b", "q", "assistant", "Black."),
        shown="a",
        **fields,
    )


@pytest.mark.parametrize(
    "saved",
    [
        lambda row: [row],
        lambda row: [row["chat"]],
        lambda row: [{"chat": row["chat"], "meta": {}}],
        lambda row: [row, row | {"user_id": "shared-c"}],
        lambda row: f"{json.dumps(row)}\n{json.dumps(row)}\n".encode(),
        lambda row: zipped({"archived-chat-export-1700000000000.json": [row]}),
    ],
    ids=["rows", "oldest", "playground", "with a shared copy", "lines", "zipped"],
)
def test_each_way_to_save_chats_keeps_branches_and_times(member, saved):
    assert import_file(member, saved(branched()))["added"] == {"conversations": 1, "turns": 3}
    chat = member.user.conversations.get()
    assert (chat.title, said(member, chat.pk)) == ("A chat", ["Tea?", "Green."])
    assert chat.head.created_at == datetime.fromtimestamp(NOON + 5, UTC)
    assert import_file(member, saved(branched()))["added"] == {"conversations": 0, "turns": 0}


def test_a_chat_with_only_a_list_is_one_branch():
    listed = [{"role": role, "content": role} for role in ("system", "user", "assistant")]
    assert read({"id": "c", "chat": {"messages": listed}}) == (["user", "assistant"], {"hidden": 1})


@pytest.mark.parametrize(
    "chat_of",
    [
        lambda who: branched(key=who, user=who),
        lambda who: claude_chat(claude_message("q", "human", "Hi"), key=who, account={"uuid": who}),
    ],
)
def test_an_export_of_everybodys_chats_adds_nothing(member, chat_of):
    job = import_file(member, [*(chat_of("ann") for _ in range(60)), chat_of("bo")])
    assert job["status"] == "failed" and "several people" in job["error"]
    assert not member.user.conversations.exists()


def test_a_colleagues_words_in_a_shared_chat_are_not_learned(member):
    chat = webui_chat(
        webui_message("1", None, "user", "I live in Leeds.", user_id="ann"),
        webui_message("2", "1", "user", "I work at Acme.", user_id="bo"),
    )
    assert import_file(consent(member), [chat])["added"]["turns"] == 2
    settle(member)
    assert "Leeds" in str(texts(member)) and "Acme" not in str(texts(member))


def test_reasoning_and_tools_are_counted_in_either_form():
    folded = (
        '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> ```\n</details>\n'
        '<details type="tool_calls" name="x" result="&quot;1&quot;">\n</details>\nYes.'
    )
    output = [
        {"type": "reasoning", "content": [{"type": "output_text", "text": "Hm."}]},
        {"type": "function_call", "name": "x"},
        {"type": "function_call_output", "output": [{"type": "input_text", "text": "1"}]},
        {"type": "message", "content": [{"type": "output_text", "text": "Yes."}]},
    ]
    expected = (["Yes."], {"reasoning": 1, "tool_steps": 1})
    assert answer(folded) == answer("", output=output) == answer(folded, output=output) == expected


@pytest.mark.parametrize(
    "text",
    [
        "<details><summary>More</summary>Kept</details>",
        '```html\n<details type="reasoning">Kept</details>\n```',
        '<details type="reasoning">Never closed',
    ],
)
def test_other_folded_text_stays(text):
    assert answer(text) == ([text], {})


def test_citation_numbers_become_the_names_of_their_sources():
    passage = {"source": "f1", "name": "Hours.pdf"}
    sources = [
        {"source": {"id": "k", "name": "Handbook"}, "metadata": [passage, passage]},
        {"source": {"name": "web"}, "metadata": [{"source": "https://www.bus.example/9"}]},
    ]
    bus = "[bus.example](https://www.bus.example/9)"
    assert answer("Nine [1]. By bus [2][1#a]; `x[1]`.", sources=sources)[0] == [
        f"Nine (Hours.pdf). By bus ({bus}, Hours.pdf); `x[1]`."
    ]


def test_files_give_their_text_or_their_name():
    files = [
        {"type": "file", "name": "Pasted_Text_1.txt", "file": {"data": {"content": "Long"}}},
        {"type": "file", "name": "plan.pdf", "file": {"data": {"status": "pending"}}},
        {"type": "image", "url": "data:image/png;base64,AAAA"},
    ]
    assert read(webui_chat(webui_message("q", None, "user", "Read", files=files))) == (
        ["Pasted_Text_1.txt:\n\nLong", "Read\n\n(Not imported: plan.pdf)"],
        {"files": 1, "pictures": 1},
    )
