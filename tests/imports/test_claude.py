import pytest

from tests.support.foreign_exports import claude_chat, claude_message, pasted, read, tool_use


def answers(*messages):
    listed = (claude_message(str(n), "assistant", *blocks) for n, blocks in enumerate(messages))
    return read(claude_chat(*listed))


def test_an_artifact_is_shown_whole_after_each_change():
    def artifact(command, **given):
        return tool_use("artifacts", command=command, id="page", **given)

    assert answers(
        ["Here.", artifact("create", title="Page", type="text/html", content="<p>a b</p>"), "Ok?"],
        [artifact("update", old_str="a", new_str="```"), artifact("update", old_str=" b")],
        [artifact("rewrite", content="<hr>"), {"type": "tool_result"}],
    ) == (
        [
            "Here.\n\n**Page**\n\n```html\n<p>a b</p>\n```\n\nOk?",
            "**Page**\n\n````html\n<p>```</p>\n````",
            "**Page**\n\n```html\n<hr>\n```",
        ],
        {},
    )


def test_written_files_are_shown_and_other_tools_counted():
    path = "/mnt/user-data/outputs/notes.md"
    assert answers(
        [tool_use("create_file", path=path, file_text="# Monday"), tool_use("bash_tool")],
        [tool_use("str_replace", path=path, old_str="Mon", new_str="Tues"), {"type": "thinking"}],
        [tool_use("message_compose_v1", variants=[{"subject": "Late", "body": "Sorry."}])],
    ) == (
        ["**notes.md**\n\n# Monday", "**notes.md**\n\n# Tuesday", "**Late**\n\nSorry."],
        {"tool_steps": 1, "reasoning": 1},
    )


def test_a_report_keeps_its_links():
    cited = [{"end_index": 5, "title": "Sea", "url": "https://sea.example"}]
    given = {"title": "R", "type": "text/markdown", "content": "Tides turn.", "md_citations": cited}
    texts, _ = answers([tool_use("artifacts", command="create", id="r", **given)])
    assert texts == ["**R**\n\nTides ([Sea](https://sea.example)) turn."]


def test_the_oldest_artifacts_are_tags():
    tag = '<antArtifact identifier="a" type="image/svg+xml" title="Dot">\n<svg/>\n</antArtifact>'
    assert answers([f"<antThinking>Hm.</antThinking>{tag}"]) == (
        ["**Dot**\n\n```svg\n<svg/>\n```"],
        {"reasoning": 1},
    )


def test_a_paste_comes_before_its_question_and_other_files_are_named():
    files = [{"file_name": "lease.pdf"}, {"file_name": "door.PNG"}]
    chat = claude_chat(
        claude_message("1", "human", **pasted("Line one\n  line two")),
        claude_message("2", "human", "Fair at $x$?", files=files, **pasted("Rent", "lease.pdf")),
    )
    assert read(chat) == (
        [
            "Pasted text:\n\nLine one\n  line two",
            "lease.pdf:\n\nRent",
            "Fair at $x$?\n\n(Not imported: door.PNG)",
        ],
        {"pictures": 1},
    )


def test_formulas_get_brackets():
    texts, _ = answers(["If $x_1 > 0$, then\n$$\ny = 2\n$$\nand $5$ or $$z$$."])
    assert texts == ["If \\(x_1 > 0\\), then\n\\[\ny = 2\n\\]\nand \\(5\\) or \\[z\\]."]


@pytest.mark.parametrize(
    "text",
    [
        "From $5 to $10, or $5-$10, or US$5/US$6 ($) and 5$, 6$.",
        "Set $HOME/$USER and ${A}${B}, or `$x$`.",
        "1. Run:\n   ```sh\n   echo $a$ $$ b $$\n   ```",
        "Cheap ($$) or dear ($$$).",
        r"\$x\$ and \(y\)",
    ],
)
def test_prices_and_code_are_not_formulas(text):
    assert answers([text])[0] == [text]
