"""Questions as people put them. The fact has to be quoted, and to reach either class of model."""

import pytest

from tests.sample_files import SHARED, make_pdf
from tests.support.shop import DOCUMENTS

OFFICE = DOCUMENTS | {
    "overtime.txt": "Overtime is paid at 1.5 times, up to a maximum of 10 hours a week.",
    "leave.txt": "Staff get 26 days of leave a year.",
    "api.txt": "The REST format sends each record as JSON over HTTPS.",
    "payroll.txt": "If your pay has not arrived, contact the payroll desk on extension 4410.",
    "support.txt": "For a broken laptop, contact the service desk.",
    "pumps.txt": "The TR-900-EU pump weighs 14 kg.",
    "valves.txt": "The VX\u2011440 valve opens at 6 bar.",
    "parking.txt": "A parking permit costs 12 pounds a month.",
    "sabbatical.txt": "A sabbatical lasts three months.",
    "mileage-2023.txt": "The mileage rate is 42p a mile.",
    "mileage-2026.txt": "Car journeys are repaid at 47p a mile.",
}
KINDS = ["Annual", "Parental", "Bereavement", "Jury"]
LEAVE = "# Time off\n\nThe kinds of time off are as follows:\n\n" + "".join(
    f"## {kind}\n\nAsk your manager, with form {n}.\n\n" for n, kind in enumerate(KINDS)
)


@pytest.fixture(params=["no model", "model", "capable"])
def shown(request, member, asker):
    """What the last question brings the reader, or else the model."""
    model = None if request.param == "no model" else request.getfixturevalue(request.param)

    def after(*questions):
        client = asker if model else member
        conversation = client.start()
        answer = [client.ask(conversation, question) for question in questions][-1]
        assert not answer["declined"], questions
        return model.requests[-1]["messages"][-1]["content"] if model else answer["content"]

    return after


def test_each_brings_its_facts(shown, add_documents):
    add_documents(OFFICE)
    for questions, facts in [
        (["How is overtime paid?", "is there a limit"], ["10 hours"]),
        (["My order number is A12345, how long do refunds take?"], ["5 to 7"]),
        (["I'm a nurse in Ohio so how much leave do I get?"], ["26 days"]),
        (["What is the REST format?"], ["JSON"]),
        (["Not paid this month. Who do I contact?"], ["4410"]),
        (["How heavy is the TR-900?"], ["TR-900-EU pump weighs 14 kg"]),
        (["When does the VX-440 open?"], ["VX\u2011440 valve opens at 6 bar"]),
        (["how long is a sabatical"], ["three months"]),
        (["How is overtime paid?", "And at weekends?", "what does parking cost"], ["12 pounds"]),
        (["What does parking cost? How long do refunds take?"], ["12 pounds", "5 to 7"]),
        (["Can I take a sabbatical in Narnia?", "how long is it"], ["three months"]),
    ]:
        text = shown(*questions)
        assert all(fact in text for fact in facts), (questions, text)


def test_the_newer_edition_comes_first_unless_the_older_is_asked_for(shown, add_documents):
    add_documents(OFFICE)
    assert "47p" in shown("What is the mileage rate?").partition("42p")[0]
    assert "42p" in shown("What was the mileage rate in 2023?").partition("47p")[0]


def test_a_lead_in_brings_its_whole_list(shown, add_documents):
    add_documents(DOCUMENTS | {"leave.md": LEAVE})
    text = shown("What kinds of time off are there?", "list them all")
    assert all(kind in text for kind in KINDS), text


@pytest.mark.skipif(not SHARED.exists(), reason="../shared is absent")
def test_a_bare_follow_up_stays_with_its_subject(shown, add_documents):
    add_documents({"prose.pdf": (SHARED / "documents" / "multi-page-prose.pdf").read_bytes()})
    assert "In the 1970s, Wang" in shown("What was the Wang 1200?", "When did it come out?")
    assert "academics, scientists" in shown("What is LaTeX used for?", "Who uses it?")


def test_an_excerpt_is_unbroken_under_its_name_with_the_match_marked(member, add_documents):
    text = "We have one canteen. It opens at seven. Bring your own cup."
    add_documents({"site.md": f"# Site\n\n## Canteen\n\n{text}"})
    assert member.ask(member.start(), "When does the canteen open?")["content"] == (
        "#### site.md › Canteen\n"
        "We have one canteen. **It opens at seven.** Bring your own cup. [1]"
    )


def test_with_no_model_a_file_a_page_and_the_list_are_shown(member, shop, add_documents):
    add_documents({"review.pdf": make_pdf(["Floods closed the yard.", "The lease was renewed."])})
    page, whole, listed = (
        member.ask(member.start(), question)["content"]
        for question in (
            "What is on page 2 of review.pdf?",
            "show review.pdf",
            "which docs have you got",
        )
    )
    assert "lease" in page and "Floods" not in page
    assert "lease" in whole and "Floods" in whole
    assert all(name in listed for name in [*DOCUMENTS, "review.pdf"])


@pytest.mark.parametrize("message", ["Can you dumb that down?", "Put that in Swedish", "thx!"])
def test_with_no_model_what_is_no_search_is_no_gap(member, shop, message):
    conversation = member.start()
    member.ask(conversation, "How long do refunds take?")
    answer = member.ask(conversation, message)
    assert (answer["mode"], answer["declined"]) == ("fixed", False)


def test_a_shared_language_is_not_taken_for_a_shared_subject(member, add_documents):
    add_documents({"склад.txt": "Пропуск для посетителей выдаёт охрана на третьем этаже."})
    assert "охрана" in member.ask(member.start(), "Кто выдаёт пропуск?")["content"]
    assert member.ask(member.start(), "Кто выиграл чемпионат мира?")["declined"]


def test_with_no_model_a_name_is_found_in_any_case(member, shop, add_documents):
    add_documents({"Staff Notes.md": "# Keys\n\nAsk at the lodge.\n\n# Post\n\nIt comes at ten."})
    for question in ("show staff notes.md", "page 2 of staff notes.md"):
        sources = member.ask(member.start(), question)["sources"]
        assert [source["heading"] for source in sources] == ["Keys", "Post"]


def test_a_series_of_records_is_not_taken_for_editions(member, add_documents):
    firms = ["Acme", "Oscorp", "Initech", "Globex"]
    text = "Date: 2024-0{0}-01\n\nInvoice to {1}. The total is {0}00 pounds."
    add_documents({f"invoice-0{n}.md": text.format(n, firm) for n, firm in enumerate(firms, 1)})
    answer = member.ask(member.start(), "what is the total of the acme invoice")
    assert answer["sources"][0]["filename"] == "invoice-01.md"
