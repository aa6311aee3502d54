import pytest

from tests.sample_files import SHARED, make_pdf
from tests.scripted_model import Reply
from tests.support.clients import expect
from tests.support.shop import DIALOGUE, DOCUMENTS, UNANSWERABLE

REWORDED = {
    "returns.txt": "You can return any item within 30 days if you have the receipt.",
    "late.txt": "Between 30 and 90 days after purchase you get store credit only.",
    "electronics.txt": "All electronics are final sale.",
    "how.txt": "Start a return at any store or on the returns portal.",
    "refunds.txt": "A refund takes 5 to 7 business days to arrive.",
}


def cited(answer):
    return [source for source in answer["sources"] if source["cited"]]


@pytest.mark.parametrize("documents", [DOCUMENTS, REWORDED], ids=["plain", "reworded"])
def test_each_follow_up_is_quoted_and_cited_without_a_model(member, add_documents, documents):
    add_documents(documents)
    conversation = member.start()
    for question, fact, filename in DIALOGUE:
        answer = member.ask(conversation, question)
        (number,) = [s["number"] for s in cited(answer) if s["filename"] == filename]
        (paragraph,) = [text for text in answer["content"].split("\n\n") if fact in text]
        assert paragraph.endswith(f"[{number}]")
        assert answer["mode"] == "quoted"
    declined = member.ask(conversation, UNANSWERABLE)
    assert (declined["declined"], declined["sources"]) == (True, [])


def test_after_that_brings_what_comes_next(member, add_documents):
    pages = [
        "Our return policy: items can be returned within 30 days with a receipt. They must be "
        "unused and in their original packaging, with every label and accessory still attached.",
        "From 30 to 90 days, returns are for store credit only. It is issued as a gift card.",
    ]
    add_documents({"policy.pdf": make_pdf(pages)})
    conversation = member.start()
    first, second = (cited(member.ask(conversation, q)) for q, _, _ in DIALOGUE[:2])
    assert first[0]["page"] == 1 and 2 in [source["page"] for source in second]


def test_each_follow_up_brings_the_model_its_fact(asker, model, shop):
    conversation = asker.start()
    for question, fact, filename in DIALOGUE:
        model.script(Reply([DOCUMENTS[filename]]))
        answer = asker.ask(conversation, question)
        assert fact in model.requests[-1]["messages"][-1]["content"]
        assert [source["filename"] for source in cited(answer)] == [filename]
    roles = [message["role"] for message in model.requests[-1]["messages"]]
    assert roles == ["system", *["user", "assistant"] * 3, "user"]

    declined = asker.ask(conversation, UNANSWERABLE)
    assert (declined["declined"], declined["sources"]) == (True, [])
    assert len(model.requests) == len(DIALOGUE)


@pytest.mark.parametrize(
    "message", ["Hello!", "Thanks, that helps", "My name is Sam.", "Say it more simply"]
)
def test_what_is_not_a_question_of_fact_reaches_the_model(asker, shop, message):
    conversation = asker.start()
    asker.ask(conversation, "How long do refunds take?")
    assert asker.ask(conversation, message)["mode"] == "model"


def test_a_request_to_reword_keeps_the_sources_of_the_last_question(asker, shop):
    conversation = asker.start()
    asker.ask(conversation, "How long do refunds take?")
    answer = asker.ask(conversation, "Can you say that more simply?")
    assert answer["sources"][0]["filename"] == "refunds.txt"


def test_what_someone_said_earlier_is_quoted_back_in_that_conversation_only(member, shop):
    conversation = member.start()
    assert not member.ask(conversation, "My name is Sam and I live in York.")["declined"]
    assert "York" in member.ask(conversation, "Where do I live?")["content"]
    assert member.ask(member.start(), "Where do I live?")["declined"]


def test_an_introduction_is_not_treated_as_a_failed_search(member, shop):
    told = member.ask(member.start(), "My name is Priya and I live in Leeds")
    assert told["content"].startswith("Thanks for telling me") and not told["declined"]
    assert "found nothing" in member.ask(member.start(), "My printer is jammed")["content"]


def test_general_knowledge_is_declined_with_no_sources_and_no_model_call(
    member, asker, model, add_documents
):
    handbook = (
        "# Site handbook\n\n## History\n\nThe site opened in 1998, and has two warehouses.\n\n"
        "## Canteen\n\nBring your own cup. Lunch is served from noon until two."
    )
    add_documents({"handbook.md": handbook})
    for client in (member, asker):
        answer = client.ask(client.start(), "Who won the 1998 World Cup?")
        assert (answer["declined"], answer["sources"]) == (True, [])
    assert not model.requests


def test_with_no_documents_the_answer_says_so(member):
    answer = member.ask(member.start(), "How long do refunds take?")
    assert answer["declined"]
    assert "no documents" in answer["content"]


def test_a_code_that_no_document_holds_is_not_answered_from_its_neighbour(member, add_documents):
    add_documents({"vpn.txt": "ERR-4012 means that the VPN certificate has expired."})
    assert "certificate" in member.ask(member.start(), "What is ERR-4012?")["content"]
    assert member.ask(member.start(), "What is ERR-4210?")["declined"]


def test_a_quotation_is_shown_as_text_and_cannot_forge_a_citation(member, add_documents):
    add_documents({"odd.txt": "The parking fee is *five* pounds [1] for <b>visitors</b>."})
    conversation = member.start()
    member.ask(conversation, "What is the parking fee?")
    html = member.turns(conversation, html="true")[1]["html"]
    assert "*five* pounds [1] for &lt;b&gt;visitors&lt;/b&gt;." in html
    assert html.count("<button") == 1


def test_citations_name_the_page_of_the_fact(member, add_documents):
    pages = [f"Section {n} describes routine upkeep of corridor {n}." for n in range(1, 21)]
    pages[2] = "The boiler is serviced every October by the heating contractor."
    pages[16] = "The roof may only be reached with a harness and a permit."
    add_documents({"building.pdf": make_pdf(pages)})
    conversation = member.start()
    for question, page in [("When is the boiler serviced?", 3), ("Can I go on the roof?", 17)]:
        assert [source["page"] for source in cited(member.ask(conversation, question))] == [page]


@pytest.mark.skipif(not SHARED.exists(), reason="../shared is absent")
def test_a_real_pdf_is_answered_from_with_the_right_page(member, add_documents):
    add_documents({"prose.pdf": (SHARED / "documents" / "multi-page-prose.pdf").read_bytes()})
    conversation = member.start()
    for question, fact, page in [
        ("Who patented the typewriter?", "Christopher Latham Sholes", 1),
        ("When did Google Docs appear?", "2006", 2),
    ]:
        answer = member.ask(conversation, question)
        assert fact in answer["content"]
        assert cited(answer)[0]["page"] == page


def test_the_trace_shows_the_query_scores_tokens_and_times(asker, shop):
    conversation = asker.start()
    answer = asker.ask(conversation, "How long do refunds take?")
    trace = expect(asker.get(f"conversations/{conversation}/turns/{answer['id']}/trace/"))
    assert trace["query"] == "How long do refunds take?"
    assert len(trace["passages"]) == len(DOCUMENTS)
    assert (trace["prompt_tokens"], trace["completion_tokens"]) == (11, 7)
    assert {"window", "search", "gate", "model"} <= trace["milliseconds"].keys()


def test_a_first_question_with_no_subject_gets_a_question_back(member, shop):
    conversation = member.start()
    asked_back = member.ask(conversation, "And when is that?")
    assert (asked_back["mode"], asked_back["declined"]) == ("clarifying", False)
    assert member.ask(conversation, "A refund")["sources"][0]["filename"] == "refunds.txt"


@pytest.mark.parametrize(
    ("text", "declined"),
    [
        ("I could not find that in the documents.", True),
        ("I couldn't find a fee, but refunds take 5 to 7 business days.", False),
    ],
)
def test_a_model_that_declines_for_itself_is_counted(asker, model, shop, text, declined):
    model.script(Reply([text]))
    answer = asker.ask(asker.start(), "Is there a fee for refunds?")
    assert (answer["declined"], bool(answer["sources"])) == (declined, not declined)
