"""A capable model's own tools: search, read, list, tables and memory."""

import re

import pytest

from knowledge.models import Collection, Document
from tests.sample_files import make_pdf
from tests.scripted_model import Reply, error_reply
from tests.support.assisting import calling
from tests.support.clients import expect
from tests.support.remembering import consent, tell
from tests.support.traces import new_marker, tables_holding

pytestmark = pytest.mark.both_profiles

REFUNDS = "How long do refunds take?"
TOWNS = ("Leeds", "York", "Hull")
STAFF = "Name,Office,Salary\n" + "".join(f"P{n},{TOWNS[n % 3]},{n}.50\n" for n in range(600))


@pytest.fixture
def result_of(asker, capable):
    def call(tool, conversation=None, **arguments):
        capable.script(calling(tool, arguments))
        asker.ask(conversation or asker.start(), "Hello")
        return capable.requests[-1]["messages"][-1]["content"]

    return call


def test_what_it_reads_is_cited_and_erased_with_its_document(asker, capable, staff, add_documents):
    marker, filler = new_marker(), "The committee met and talked at length. " * 20
    parts = "".join(f"## Part {n}\n\n{filler}\n\n" for n in range(60))
    added = add_documents({"minutes.md": parts, "z.txt": f"Kestrel House opens with {marker}."})

    def cite_the_result(request):
        number = re.search(r"z\.txt.*\n\[(\d+)", request["messages"][-1]["content"])[1]
        return Reply([f"It is {marker} [{number}]."])

    capable.script(calling("search_documents", {"query": "Kestrel House"}, "Let me look."))
    capable.default, conversation = cite_the_result, asker.start()
    answer = asker.ask(conversation, "How long did the committee talk?")
    assert marker not in str(capable.requests[0])
    called, result = capable.requests[1]["messages"][-2:]
    assert called["tool_calls"][0]["id"] == result["tool_call_id"]
    assert answer["content"].startswith(f"Let me look.\n\nIt is {marker} [")
    assert [s["filename"] for s in answer["sources"] if s["cited"]] == ["z.txt"]
    assert [(s["tool"], s["status"]) for s in answer["steps"]] == [("search_documents", "done")]
    assert staff.delete(f"documents/{added['z.txt'].pk}/").is_success
    assert marker not in str(asker.turns(conversation)) and not tables_holding(marker)


def test_a_page_or_a_section_is_read_by_itself(result_of, add_documents):
    pages = [f"Section {n} describes the upkeep of corridor {n}." for n in range(1, 80)]
    sections = "".join(f"## Room {n}\n\nRoom {n} seats {n + 100}.\n\n" for n in range(1, 200))
    add_documents({"building.pdf": make_pdf(pages), "rooms.md": sections})
    assert "Read 1 to 1 of 1." in result_of("read_document", document="building.pdf", page=61)
    assert "Read 1 to 1 of 1." in result_of("read_document", document="rooms", section="room 177")


def test_a_long_document_is_read_in_parts_that_say_where_to_go_on(result_of, add_documents):
    filler = "The committee met and talked at length. " * 20
    add_documents({"minutes.md": "".join(f"## Part {n}\n\n{filler}\n\n" for n in range(1, 151))})
    assert "of 150. For the rest, give start=" in result_of("read_document", document="minutes.md")
    assert "Read 149 to 150 of 150.\n" in result_of(
        "read_document", document="minutes.md", start=149
    )


def test_a_table_is_counted_and_summed_over_all_its_rows(result_of, add_documents):
    add_documents({"staff.csv": STAFF})
    leeds = {"document": "staff.csv", "where": [{"column": "office", "value": "leeds"}]}
    assert "200 of the table's 600 rows" in result_of("query_table", operation="count", **leeds)
    total = result_of("query_table", operation="sum", column="Salary", **leeds)
    assert f"sum of Salary {sum(range(0, 600, 3)) + 100}.00" in total


def test_an_attached_table_is_counted_too(asker, result_of):
    conversation = asker.start()
    asker.attach(conversation, "staff.csv", STAFF)
    asked = {"document": "staff.csv", "operation": "count", "group_by": "Office"}
    assert "Office Hull: count 200" in result_of("query_table", conversation, **asked)
    assert "no document of that name" in result_of("query_table", **asked)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("search_documents", {"query": "salaries"}),
        ("search_documents", {"query": "salaries", "document": "salaries.csv"}),
        ("read_document", {"document": "salaries.csv"}),
        ("list_documents", {}),
        ("query_table", {"document": "salaries.csv", "operation": "rows"}),
    ],
)
def test_no_tool_reaches_what_the_person_or_assistant_may_not_read(
    asker, result_of, add_documents, setup, tool, arguments
):
    add_documents({"salaries.csv": "Name,Salary\nAda,91000\nBo,72000\n"})
    assert "Nothing" not in (found := result_of(tool, **arguments)) and "no document" not in found
    narrow = setup.assistant(collections=[str(Collection.objects.create(name="Empty").pk)])
    hidden = [result_of(tool, asker.start(assistant=narrow), **arguments)]
    Document.objects.update(collection=Collection.objects.create(name="Pay", restricted=True))
    for result in [*hidden, result_of(tool, **arguments)]:
        assert "Nothing was found" in result or "no document of that name" in result


def test_searching_memory_follows_consent(asker, capable, shop):
    tell(consent(asker), "I live in Leeds.")
    for choice, is_found in [("on", True), ("paused", False)]:
        capable.script(calling("search_memory", {"query": "Where do I live?"}))
        answer = consent(asker, choice).ask(asker.start(), REFUNDS)
        assert ("Leeds" in str(capable.requests[-1])) == bool(answer["memories"]) == is_found


def test_steps_are_bounded_and_bad_calls_fail_only_their_step(asker, capable, shop):
    capable.script(
        calling("search_documents", "{broken"), calling("rm", {}), calling("search_memory", {})
    )
    again = calling("search_documents", {"query": "refunds"})
    capable.default = lambda asked: Reply(["A week."]) if "tool_choice" in asked else again
    answer = asker.ask(asker.start(), REFUNDS)
    assert (answer["status"], answer["content"]) == ("complete", "A week.")
    assert [step["status"] for step in answer["steps"]] == ["failed"] * 3 + ["done"] * 5


def test_a_model_that_takes_no_tools_gets_a_rewrite_instead(asker, capable, shop):
    refusal = error_reply(400, "This model does not support tools")
    capable.default = lambda request: refusal if "tools" in request else Reply(["A week."])
    conversation = asker.start()
    assert asker.ask(conversation, REFUNDS)["content"] == "A week."
    answer = asker.ask(conversation, "And for a gift?")
    assert ["tools" in request for request in capable.requests] == [True, False, False]
    trace = expect(asker.get(f"conversations/{conversation}/turns/{answer['id']}/trace/"))
    assert len(capable.rewrites) == 1 and trace["rewrite"] == "unchanged"


def test_a_step_does_not_keep_the_name_of_a_deleted_document(asker, capable, staff, add_documents):
    added = add_documents({"refunds.txt": "Refunds take a week.", "layoffs.txt": "Ten will go."})
    capable.script(calling("read_document", {"document": "layoffs.txt"}), Reply(["A week [1]."]))
    asker.ask(conversation := asker.start(), REFUNDS)
    assert staff.delete(f"documents/{added['layoffs.txt'].pk}/").is_success
    assert "layoffs" not in str(asker.turns(conversation))


def test_tables_with_one_name_are_not_added_together(asker, result_of, add_documents):
    add_documents({"staff.csv": "Name,Days\nAda,1\nBo,2\n"})
    asker.attach(conversation := asker.start(), "staff.csv", "Name,Days\nAda,10\nBo,20\n")
    found = result_of(
        "query_table", conversation, document="staff.csv", operation="sum", column="Days"
    )
    assert "Days 30\n" in found and "Days 3\n" in found
