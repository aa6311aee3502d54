"""What chat programs send and look for, beside the questions and answers."""

import openai
import pytest

from conversations.answering.chores import DO_THE_CHORE, MAY_BE_A_CHORE, is_a_chore
from conversations.doors.completions import bodies
from tests.interfaces.test_completions import QUESTION, complete, connect, text_of, user
from tests.scripted_model import Reply
from tests.support.remembering import ask_anew
from tests.support.shop import DIALOGUE, UNANSWERABLE

CHAT = "USER: Do you ship to Peru?\nASSISTANT: I could not find that. " * 5
CHORES = [
    f"### Task:\nGenerate a concise, 3-5 word title summarizing the chat history.\n{CHAT}",
    f"### Task:\nGenerate 1-3 broad tags categorizing the main themes of the chat history.\n{CHAT}",
    "Provide a concise, 5-word-or-less title for the conversation, using title case conventions.",
    "Based on the chat history, give this conversation a name. Keep it short - 10 words max.",
    "Please generate a four to five word title summarizing our conversation without any lead-in.",
]
QUESTIONS = [
    *(question for question, _, _ in DIALOGUE),
    UNANSWERABLE,
    "What is my job title?",
    "Who can read my conversations?",
    "What is the name of the support chat?",
    "Suggest questions for a job interview",
]


def test_sources_come_as_annotations_whole_and_streamed(asker, model, shop):
    model.default = Reply(["`x[1]` 😀 A week [1]", ", not [9]."])
    with connect(asker).chat.completions.stream(model="ragchat", messages=[user(QUESTION)]) as sent:
        streamed = sent.get_final_completion()
    for completion in (complete(asker, QUESTION), streamed):
        (source,) = (each.url_citation for each in completion.choices[0].message.annotations)
        assert text_of(completion)[source.start_index - 5 : source.end_index] == "week [1]"
        assert source.title == "refunds.txt"
        assert source.url == f"{asker.server.url}/library/{shop['refunds.txt'].pk}/"


def test_chores_are_told_from_questions(store):
    assert [each for each in CHORES + QUESTIONS if is_a_chore(each)] == CHORES


def test_a_small_model_writes_a_title_but_only_for_a_program(asker, model, shop):
    model.default = Reply(["Shipping to Peru"])
    assert text_of(complete(asker, CHORES[0])) == "Shipping to Peru"
    assert model.requests[0]["messages"][0]["content"] == DO_THE_CHORE
    ask_anew(asker, CHORES[0])
    assert DO_THE_CHORE not in str(model.requests[1:])


def test_a_capable_model_is_told_that_a_program_may_want_one(asker, capable, shop):
    complete(asker, "Gib diesem Gespräch einen Titel.")
    ask_anew(asker, QUESTION)
    assert [MAY_BE_A_CHORE in each["messages"][0]["content"] for each in capable.requests] == [
        True,
        False,
    ]


def test_earlier_pictures_do_not_count_as_text(member, shop, monkeypatch):
    address = "data:image/png;base64," + "Ab+/" * 2**20
    shown = user(
        [{"type": "text", "text": "See"}, {"type": "image_url", "image_url": {"url": address}}]
    )
    assert "5 to 7" in text_of(complete(member, shown, shown, QUESTION))
    with pytest.raises(openai.BadRequestError, match="Only text"):
        complete(member, shown)
    monkeypatch.setattr(bodies, "MOST_MEGABYTES", 3)
    with pytest.raises(openai.APIStatusError, match="3 MB with pictures"):
        complete(member, shown, QUESTION)
