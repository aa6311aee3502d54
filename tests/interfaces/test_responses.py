"""Through the official client."""

import threading

import openai
import pytest
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

from tests.interfaces.test_completions import QUESTION, connect, user
from tests.scripted_model import Reply
from tests.support.erasing import personal_rows


def respond(client, said=QUESTION, **options):
    return connect(client).responses.create(model="ragchat", input=said, **options)


def test_a_dialogue_is_answered_with_sources_and_nothing_is_stored(asker, model, shop):
    model.script(Reply(["Five to seven days [1]."]))
    first = respond(asker, instructions="Be formal.", store=True)
    Response.model_validate(first.to_dict())
    assert (first.output_text, first.usage.total_tokens) == ("Five to seven days [1].", 18)
    (source,) = first.output[0].content[0].annotations
    assert (source.title, source.start_index, source.end_index) == ("refunds.txt", 19, 22)

    called = {"type": "function_call", "call_id": "a", "name": "f", "arguments": "{}"}
    again = user([{"type": "input_text", "text": "And how long do refunds take by card?"}])
    respond(asker, [user(QUESTION), *first.output, called, again])
    assert model.requests[0]["messages"][0]["content"].endswith("Be formal.")
    assert model.requests[1]["messages"][2]["content"] == "Five to seven days."
    assert not asker.user.turns.exists() and not personal_rows(asker.user).get(
        "conversations.Trace"
    )


def test_a_stream_has_the_events_that_clients_wait_for(asker, model, shop):
    release, events = threading.Event(), []
    model.script(Reply(["Five 😀 to", " seven days [1]."], hold=release, hold_after=1))
    with connect(asker).responses.stream(model="ragchat", input=QUESTION) as stream:
        for event in stream:
            events.append(event)
            if event.type == "response.output_text.delta":
                release.set()
        whole = stream.get_final_response().output_text
    assert (
        whole
        == "".join(getattr(each, "delta", "") for each in events)
        == "Five 😀 to seven days [1]."
    )
    assert [each.sequence_number for each in events] == list(range(len(events)))
    assert "response.output_text.annotation.added" in [each.type for each in events]
    for event in respond(asker, stream=True):
        TypeAdapter(ResponseStreamEvent).validate_python(event.to_dict())


def test_an_answer_that_is_cut_short_or_breaks_off_says_so(asker, model, shop):
    model.default = Reply(["Five to"], finish="length")
    assert respond(asker).incomplete_details.reason == "max_output_tokens"
    assert list(respond(asker, stream=True))[-1].type == "response.incomplete"
    model.default = Reply(["Five to"], cut=True)
    with pytest.raises(openai.APIError, match="broke off"):
        list(respond(asker, stream=True))


def test_what_is_not_served_is_refused_with_what_to_do(member):
    for options, words in [
        ({"previous_response_id": "resp_1"}, "send the earlier messages"),
        ({"conversation": "conv_1"}, "send the earlier messages"),
        ({"said": [{"type": "item_reference", "id": "msg_1"}, user("Hi")]}, "store to false"),
        ({"background": True}, "stream instead"),
        ({"prompt": {"id": "a"}}, "Send instructions"),
        ({"text": {"format": {"type": "json_object"}}}, "Leave the format out"),
        ({"tool_choice": "required"}, "auto or none"),
        ({"said": [user([{"type": "input_image", "image_url": "a"}])]}, "input: Only text"),
        ({"said": []}, "must be the user's"),
        ({"said": [7]}, "Give text"),
        ({"said": [{"role": "narrator", "content": "Hi"}]}, "not a valid choice"),
    ]:
        with pytest.raises(openai.BadRequestError, match=words):
            respond(member, **options)
    with pytest.raises(openai.NotFoundError, match="no response is kept"):
        connect(member).responses.retrieve("resp_1")
