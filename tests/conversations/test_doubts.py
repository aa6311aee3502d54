"""The check of an answer's figures, dates, codes and quotations, apart from any turn."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conversations.history.checking.doubts import Given, doubts_about, unsupported_in
from conversations.history.citations import supporting_sentences
from conversations.history.markdown import render_answer

LEAVE = "Parental leave lasts 12 weeks."
GERMAN = "Die Elternzeit dauert zwölf Wochen und wird für alle Beschäftigten vollständig bezahlt."
PRICES = "A ticket costs £12. A programme costs £5."


def unsupported(answer, *sources, own=(), rest=()):
    return unsupported_in(answer, doubts_about(answer, Given(sources, own, rest)))


@pytest.mark.parametrize(
    ("source", "true", "false"),
    [
        (LEAVE, "You get **12 weeks**", "You get **26 weeks**"),
        (LEAVE, "You get twelve weeks", "You get twenty-six weeks"),
        (LEAVE, "It is a 12-week leave", "It is a 12-day leave"),
        (LEAVE, "You get 84 days", "You get 90 days"),
        (LEAVE, "You get about three months", "You get about four months"),
        (LEAVE, "育児休業は12週間です", "育児休業は１３週間です"),
        (GERMAN, "You get 12 weeks", "You get 11 weeks"),
        (GERMAN, "Sie bekommen 12 Wochen", "Sie bekommen sechsundzwanzig Wochen"),
        ("The cap is 1.250,50 €.", "The cap is €1,250.50", "The cap is $1,250.50"),
        ("The cap is 1 250 000 euros.", "It is €1.25 million", "It is €1.35 million"),
        ("The salary is $70,000.", "It is $70k", "It is $7k"),
        ("Staff get fifteen per cent off.", "You get 15% off", "You get 50% off"),
        ("Trips over 10 miles are paid.", "That is 16 km", "That is 10 km"),
        ("The lunch break is an hour.", "You get 60 minutes", "You get 45 minutes"),
        ("It closes on 2025-03-04.", "It closes on March 4th, 2025", "It closes on 4 April 2025"),
        ("It closes on 4 March 2025.", "It closes on 04/03/2025", "It closes on 4 March 2026"),
        ("Doors shut at 17:30.", "They shut at 5:30 p.m.", "They shut at 5:30 a.m."),
        ("The allowance is £50 a month.", "It is £600 a year", "It is £50 a week"),
        ("We have 1,987 staff.", "There are nearly 2,000 staff", "There are 2,000 staff"),
        ("Revenue ($ millions): 2024: 5.1", "It was $5.1 million", "It was $5.2 million"),
        ("Use form RX-2041.", "Use rx2041", "Use RX-2014"),
        ("Ring 0113 496 0000.", "Ring 01134960000", "Ring 0113 496 0001"),
        ("Write to hr@example.org.", "Write to HR@example.org", "Write to pay@example.org"),
        (
            "You must organise cover.",
            "It says “must organize cover”",
            "It says “may organise cover”",
        ),
        (
            "Ask first, in writing, and wait.",
            'It says "Ask first… and wait"',
            'It says "Ask and go"',
        ),
        (PRICES, "A ticket and a programme cost £17", "A ticket and a programme cost £19"),
        (
            "A pass costs £80. Students get 25% off a pass.",
            "Students pay £60 for a pass",
            "Students pay £65 for a pass",
        ),
    ],
)
def test_a_true_sentence_passes_and_a_false_one_is_marked(source, true, false):
    assert unsupported(f"Yes. {true} [1]. Ask if in doubt.", source) == []
    assert unsupported(f"Yes. {false} [1]. Ask if in doubt.", source) == [f"{false} [1]."]


def test_the_persons_figures_and_a_tools_can_be_used_and_worked_with():
    own = ["We are four. I bought it on 3 March."]
    assert unsupported("Tickets for you come to £48 [1].", PRICES, own=own) == []
    assert unsupported("Tickets for you come to £48 [1].", PRICES) != []
    returns = "You can return it within 30 days."
    assert unsupported("You can return it until 2 April [1].", returns, own=own) == []
    assert unsupported("You can return it until 12 April [1].", returns, own=own) != []
    assert unsupported("You have 14 days left.", rest=['{"balance": 14}']) == []


def test_a_figure_that_another_source_has_leads_there_only_if_it_is_of_the_same_thing():
    answer = "Parental leave lasts 12 weeks. [1] That is all."
    (doubt,) = doubts_about(answer, Given(["Parking is free.", LEAVE]))
    assert (answer[doubt.start : doubt.end], doubt.source) == (f"{LEAVE} [1]", 2)
    assert 'data-source="2">Found in source 2<' in render_answer(answer, [1, 2], [doubt])
    assert unsupported("Parental leave lasts 26 weeks [1].", LEAVE, "Laptops ship in 26 weeks.")


def test_list_numbers_code_and_the_models_own_counts_are_not_figures():
    answer = "Two things:\n\n7. Ask early [1].\n8. Wait.\n\n```\nsleep 99\n```\nOne more: relax."
    assert unsupported(answer, LEAVE) == []


@pytest.mark.parametrize("answer", ["- **26 weeks** [1]", "| a | b |\n|-|-|\n| Leave | 26 weeks |"])
def test_a_mark_stands_in_its_place_and_leaves_the_markup_alone(answer):
    marked = render_answer(answer, [1], doubts_about(answer, Given([LEAVE])))
    assert marked.count("Not found in the sources") == 1
    for tag in ("<li>", "<strong>", "<td>"):
        assert marked.count(tag) == render_answer(answer, [1]).count(tag)


def test_a_sentence_that_disagrees_is_not_highlighted_even_in_an_old_answer():
    passage = f"{LEAVE} Unpaid leave for study lasts 26 weeks."
    assert supporting_sentences("Parental leave lasts 12 weeks [1].", 1, passage) == [LEAVE]
    assert LEAVE not in supporting_sentences("Parental leave lasts 26 weeks [1].", 1, passage)


PIECES = ["12", "1.5", "1,000", " weeks", "£", "%", "“", "”", '"', ". ", "\n", "[1]", "[9]", "|"]
PIECES += [
    "March ",
    "5pm",
    "twelve ",
    "RX-2",
    "```",
    "- ",
    ":",
    " ",
    "0",
    "/",
    "½",
    "٣",
    "⸡1⸡",
    "9" * 400,
]
texts = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(texts, texts, texts)
def test_any_text_gives_doubts_in_order_that_can_be_shown(answer, source, own):
    doubts = doubts_about(answer, Given([source], [own]))
    ends = [0, *(end for doubt in doubts for end in doubt[:2]), len(answer)]
    assert ends == sorted(ends)
    assert "⸠" not in render_answer(answer, [1], doubts)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.integers(2, 10**7), st.sampled_from(["{} days", "£{:,}", "{}%", "{:,} people"]))
def test_a_sentence_copied_from_its_source_passes_and_one_that_is_off_by_one_does_not(n, form):
    source = f"The limit is {form.format(n)}."
    assert unsupported(f"{source} [1]", source) == []
    assert unsupported(f"The limit is {form.format(n + 1)} [1].", source) != []


def test_nor_is_one_that_agrees_on_another_figure():
    passage = "Parental leave lasts 12 weeks, after 6 months of service."
    claim = "Parental leave lasts 26 weeks, after 6 months of service [1]."
    assert supporting_sentences(claim, 1, passage) == []


@pytest.mark.parametrize("said", ["I am 26.", "Is parental leave 26 weeks?"])
def test_what_was_said_in_the_chat_does_not_outweigh_the_source_that_is_cited(said):
    assert unsupported("Parental leave lasts 26 weeks [1].", LEAVE, own=[said], rest=[said])
    assert not unsupported("You said 26, but it lasts 12 weeks [1].", LEAVE, own=[said])


@pytest.mark.parametrize(("total", "is_marked"), [("£380", False), ("£390", True)])
def test_an_earlier_answers_sum_can_be_done_again_with_other_figures(total, is_marked):
    marked = unsupported(
        f"There it is £190 a night including breakfast, so up to {total} for two nights [1].",
        "You can claim up to £140 a night, or £190 in London.",
        own=["And in London?", "I am away for two nights. What can I claim?"],
        rest=["It is £140 a night including breakfast, so up to £280 in all."],
    )
    assert bool(marked) == is_marked
