from playwright.sync_api import expect

from conversations.assistants.models import Assistant
from tests.browser.chat_page import REFUNDS, ChatPage, choose_files, press
from tests.sample_files import make_workbook
from tests.support.shop import UNANSWERABLE

MARKUP = "<img src=x onerror=alert(1)>"


def drop(page, path):
    """As from a file manager, which a script's own drop event cannot imitate for a folder."""
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 700, "y": 300, "data": data})


def test_a_folder_keeps_its_paths_and_says_what_was_skipped_or_unchanged(visit, staff, tmp_path):
    for name in ("a/notes.txt", "b/notes.TXT", "b/tool.exe", "b/~$draft.txt", ".git/config.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(REFUNDS)
    page = visit(staff.server, staff.user, "/documents/")
    drop(page, tmp_path)
    expect(page.locator("#upload-summary")).to_contain_text("2 uploaded · 3 skipped")
    page.get_by_text("What was skipped").click()
    expect(page.get_by_text("b/tool.exe: This type of file is not supported")).to_be_visible()
    expect(page.get_by_text("b/~$draft.txt: It is hidden")).to_be_visible()
    expect(page.locator("#documents .document-status")).to_have_text(["Ready", "Ready"])

    (tmp_path / "a/notes.txt").write_text("Refunds take a day.")
    page.locator("#folder").set_input_files(tmp_path)
    expect(page.get_by_role("dialog")).to_contain_text("Replace 1 document?")
    press(page, "Cancel")
    expect(page.locator("#upload-summary")).to_contain_text("1 unchanged · 1 not replaced")
    assert "a day" not in str(staff.search("refunds"))
    drop(page, tmp_path)
    press(page, "Replace")
    expect(page.locator("#upload-summary")).to_contain_text("1 replaced · 1 unchanged · 3 skipped")
    page.get_by_label("Filter by name").fill("b/")
    expect(page.locator(".document-name")).to_have_text([f"{tmp_path.name}/b/notes.TXT"])


def test_a_file_goes_where_the_list_shows_and_its_original_is_released(visit, staff, shop):
    staff.post("collections/", json={"name": "Pay", "restricted": True})
    page = visit(staff.server, staff.user, "/documents/")
    page.get_by_label("Filter by collection").select_option(label="Pay")
    choose_files(page, {"prices.xlsx": make_workbook("Tea is 2 pounds.", "Ann earns 90,000.")})
    row = page.locator("#documents li")
    expect(row).to_contain_text(["Ready · Pay"])
    expect(row).to_contain_text("Left out: the hidden sheet “Payroll”.")
    expect(row).to_contain_text("The original is for staff only.")
    press(page, "Release prices.xlsx")
    press(page, "Release")
    expect(row).to_contain_text("The original is released")


def test_deleting_a_collection_names_the_assistant_that_needs_it(visit, staff):
    assistant = Assistant.objects.create(name=MARKUP, slug="pay", is_narrowed=True)
    assistant.collections.create(name="Pay")
    page = visit(staff.server, staff.user, "/documents/collections/")
    press(page, "Delete Pay")
    expect(page.get_by_role("dialog")).to_contain_text(f"collection of the assistant “{MARKUP}”")


def test_a_document_is_tagged_read_searched_and_badly_replaced(visit, staff, shop):
    page = visit(staff.server, staff.user, "/documents/")
    press(page, "Edit refunds.txt")
    page.get_by_label("Tags", exact=True).fill(f"Money, {MARKUP}")
    press(page, "Save")
    page.get_by_label("Filter by tag").select_option("money")
    row = page.locator("#documents li")
    expect(row.locator(".badge")).to_have_count(2)
    expect(row).to_have_count(1)
    expect(row).to_contain_text(MARKUP)

    with page.expect_file_chooser() as chooser:
        press(page, "Replace refunds.txt")
    chooser.value.set_files({"name": "new.pdf", "mimeType": "application/pdf", "buffer": b"no"})
    expect(row).to_contain_text("Answers still use the earlier version.")
    press(page, "new.pdf")
    expect(page.get_by_role("dialog")).to_contain_text(REFUNDS)
    press(page, "Close the passages")

    page.get_by_role("link", name="Try a search").click()
    page.get_by_label("Question").fill("returns")
    press(page, "Search")
    expect(page.locator("#found li")).to_have_count(5)
    page.get_by_label("Filter by tag").select_option("money")
    expect(page.locator("#found blockquote")).to_have_text([REFUNDS])
    expect(page.locator("#found")).to_contain_text("Score")


def test_an_admin_lets_one_group_into_a_collection(visit, make_client, member):
    admin = make_client("admin")
    page = visit(admin.server, admin.user, "/people/")
    page.get_by_label("Name of a new group").fill(MARKUP)
    press(page, "Create group")
    page.get_by_label("Username to add").fill(member.user.username)
    press(page, "Add")
    expect(page.locator("summary")).to_contain_text("1 person")

    page.goto("/documents/collections/")
    press(page, "New collection")
    page.get_by_label("Name", exact=True).fill("Pay")
    press(page, "Save")
    expect(page.locator("[name=readers]:invalid")).to_have_count(2)
    page.get_by_label("Only staff").check()
    page.get_by_label(MARKUP).check()
    press(page, "Save")
    page.get_by_role("listitem").filter(has_text="Pay").get_by_role("link").click()
    expect(page.locator("#upload-readers")).to_have_text(f"Only staff and {MARKUP}")
    choose_files(page, {"refunds.txt": REFUNDS.encode()})
    expect(page.locator("#documents")).to_contain_text("Ready · Pay")
    assert (len(member.search("refunds")), make_client().search("refunds")) == (1, [])

    page.goto("/people/")
    page.locator("summary").click()
    press(page, f"Remove {member.user.username}")
    expect(page.locator("summary")).to_contain_text("0 people")
    assert member.search("refunds") == []
    press(page, "Delete group")
    press(page, "Delete")
    expect(page.get_by_text("The group is deleted.")).to_be_visible()


def test_a_declined_question_is_sent_handled_and_taken_back(visit, shop, member, staff):
    from conversations.models import SentQuestion

    SentQuestion.objects.all().delete()
    chat = ChatPage(visit(member.server, member.user))
    chat.ask(UNANSWERABLE)
    expect(chat.answer).to_contain_text("Staff will see this one question, without your name.")
    chat.button("Send this to the team").click()
    expect(chat.button("Take it back")).to_be_visible()

    page = visit(staff.server, staff.user, "/gaps/")
    assert member.user.username not in page.content()
    press(page, "Mark as handled")
    expect(page.get_by_text("Nothing is waiting.")).to_be_visible()
    page.get_by_role("link", name="Handled").click()
    expect(page.locator(".sent-text")).to_have_text(UNANSWERABLE)

    chat.page.reload()
    chat.button("Take it back").click()
    expect(chat.button("Send this to the team")).to_be_visible()
    page.reload()
    expect(page.locator(".sent-text")).to_have_count(0)


def test_a_question_back_looks_like_any_answer(visit, member):
    conversation = member.start()
    text = member.ask(conversation, UNANSWERABLE)["content"]
    member.user.turns.filter(role="assistant").update(mode="clarifying", declined=False)
    chat = ChatPage(visit(member.server, member.user, f"/c/{conversation}/"))
    expect(chat.text).to_contain_text(text[:10])
    expect(chat.answer.locator(".answer-label:visible, .answer-note:visible")).to_have_count(0)
    expect(chat.answer.locator(".button:visible")).to_have_text(["Why this answer", "Report"])
