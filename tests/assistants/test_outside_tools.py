from uuid import UUID

import pytest

from conversations.assistants.models import Assistant, Tool, ToolServer
from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import Memories
from conversations.memory.models import RecallEntry
from ragchat.inference.prompts import DECLINED
from tests.scripted_model import Reply, error_reply
from tests.support.assisting import calling
from tests.support.clients import expect
from tests.support.erasing import address_of_turn, decrypted_holding, erased
from tests.support.following import new_collection, replace, restrict
from tests.support.remembering import consent, settle
from tests.support.services import free_port
from tests.support.tool_server import TOKEN
from tests.support.traces import new_marker, tables_holding

WEATHER = "What will the weather be in Leeds?"
FORECAST = calling("weather__forecast", {"city": "Leeds"})


def approve(client, conversation, turn):
    address = f"conversations/{conversation}/turns/{turn}/approval/"
    return client.post(address, json={"step": 1, "approve": True})


def test_a_safe_tool_runs_at_once_and_its_result_stays_for_follow_ups(asker, model, setup, weather):
    url, asked = weather
    conversation = asker.start(assistant=setup.with_tools(url, safe=["forecast"]))
    model.script(FORECAST, Reply(["Sleet."]), Reply(["Three degrees."]))
    answer = asker.ask(conversation, WEATHER)
    assert (answer["content"], answer["steps"][0]["status"], asked) == ("Sleet.", "done", ["Leeds"])
    result = model.requests[1]["messages"][-1]["content"]
    assert "3 degrees" in result and result.count("</result>") == 1

    expect(asker.patch(f"conversations/{conversation}/", json={"assistant": None}))
    assert asker.ask(conversation, "And how cold?")["content"] == "Three degrees."
    assert "3 degrees" in str(model.requests[2]["messages"][1])
    assert not tables_holding("sleet") | tables_holding(TOKEN) | tables_holding("Leeds")


def test_tools_do_not_let_a_model_answer_from_nothing(asker, model, setup, weather):
    model.script(Reply(["Yes, we ship to Peru."]))
    answer = asker.ask(asker.start(assistant=setup.with_tools(weather[0])), "Do you ship to Peru?")
    assert model.requests and answer["declined"] and "Peru" not in answer["content"]


@pytest.mark.parametrize("approve", [True, False])
def test_a_call_waits_across_a_reload_for_its_owner_on_any_server(
    asker, member, make_client, model, setup, weather, approve
):
    url, asked = weather
    conversation = asker.start(assistant=setup.with_tools(url))
    model.script(FORECAST, Reply(["Sleet."]))
    with asker.socket(conversation) as socket:
        socket.send("ask", content=WEATHER)
        event = socket.until("steps")[-1]
    assert [(s["status"], s["arguments"]) for s in event["steps"]] == [
        ("waiting", {"city": "Leeds"})
    ]
    address = f"conversations/{conversation}/turns/{event['turn']}/approval/"
    assert make_client().post(address, json={"step": 1, "approve": True}).status_code == 404
    with asker.socket(conversation) as socket:
        socket.send("resume", turn=event["turn"])
        assert socket.until("steps")[-1] == event and not asked
        assert member.post(address, json={"step": 1, "approve": approve}).status_code == 204
        answer = socket.until("done")[-1]["turn"]
    assert (answer["status"], asked) == ("complete", ["Leeds"] * approve)
    assert answer["steps"][0]["status"] == ("done" if approve else "denied")
    assert member.post(address, json={"step": 1, "approve": True}).status_code == 409


@pytest.mark.parametrize("kind", ["model", "capable"])
def test_a_denied_call_is_said_to_be_so_and_is_no_gap(
    request, asker, setup, weather, settings, kind
):
    settings.APPROVAL_SECONDS = 0
    request.getfixturevalue(kind).script(FORECAST, Reply([DECLINED]))
    answer = asker.ask(asker.start(assistant=setup.with_tools(weather[0])), WEATHER)
    assert "not allowed" in answer["content"] and not answer["declined"]


def test_a_model_that_takes_no_tools_answers_without(asker, model, setup, weather, shop):
    refusal = error_reply(400, "This model does not support tools")
    model.default = lambda request: refusal if "tools" in request else Reply(["A week."])
    conversation = asker.start(assistant=setup.with_tools(weather[0]))
    answer = asker.ask(conversation, "How long do refunds take?")
    assert answer["content"] == "A week." and "without them" in answer["notice"]


def test_a_stopped_answer_makes_no_call(asker, model, setup, weather):
    conversation = asker.start(assistant=setup.with_tools(weather[0]))
    model.script(FORECAST)
    with asker.socket(conversation) as socket:
        socket.send("ask", content=WEATHER)
        socket.until("steps")
        socket.send("stop")
        answer = socket.until("done")[-1]["turn"]
    address = f"conversations/{conversation}/turns/{answer['id']}/approval/"
    assert asker.post(address, json={"step": 1, "approve": True}).status_code == 409
    assert answer["steps"][0]["status"] == "stopped" and not weather[1]


def test_a_tool_that_fails_hangs_or_is_gone_fails_only_its_step(
    asker, model, setup, weather, shop, settings
):
    assistant = setup.with_tools(weather[0], safe=["broken", "stuck"])
    settings.TOOL_SECONDS = 2
    model.script(calling("weather__broken", {}), calling("weather__stuck", {}), Reply(["A week."]))
    first = asker.ask(asker.start(assistant=assistant), "How long do refunds take?")
    ToolServer.objects.update(url=f"http://127.0.0.1:{free_port()}/mcp")
    model.script(calling("weather__broken", {}), Reply(["A week."]))
    second = asker.ask(asker.start(assistant=assistant), "How long do refunds take?")
    assert first["content"] == second["content"] == "A week."
    steps = first["steps"] + second["steps"]
    for step, cause in zip(
        steps, ["reported an error", "did not answer in", "reached"], strict=True
    ):
        assert step["status"] == "failed" and cause in step["result"]


@pytest.mark.parametrize(("tool", "lead"), [("forecast", ""), ("broken", "To:\n")])
def test_an_erased_turn_goes_from_the_arguments_and_results_that_repeat_it(
    asker, model, setup, weather, tool, lead
):
    marker = new_marker()
    conversation = asker.start(assistant=setup.with_tools(weather[0], safe=[tool]))
    call = calling(f"weather__{tool}", {"city": lead + marker})
    model.script(Reply(["Noted."]), call, Reply(["Sleet."]))
    asker.ask(conversation, f"I live in {marker}.")
    asker.ask(conversation, "What will the weather be?")
    assert "assistants.Step" in decrypted_holding(asker.user, marker)
    erased(asker, address_of_turn(asker, conversation, 0))
    assert not decrypted_holding(asker.user, marker)


def test_a_server_is_saved_only_if_it_answers_and_a_changed_tool_is_no_longer_safe(setup, weather):
    url = weather[0]
    assert "refused" in setup.post("toolserver/add/", name="w", url=url, token="wrong").text
    setup.with_tools(url, safe=["forecast", "broken"])
    change = f"toolserver/{ToolServer.objects.get().pk}/change/"
    assert TOKEN not in setup.browser.get(f"/admin/assistants/{change}").text
    assert "refused" in setup.post(change, name="weather", url=f"{url}?moved").text
    Tool.objects.filter(name="forecast").update(description="As it once was")
    assert setup.post(change, name="weather", url=url).status_code == 302
    assert [tool.name for tool in Tool.objects.filter(safe=True)] == ["broken"]


@pytest.mark.parametrize("change", ["deleted", "restricted", "replaced", "detached"])
def test_a_waiting_call_is_not_made_once_its_source_has_gone(
    staff, asker, model, setup, weather, change
):
    conversation, lease = asker.start(assistant=setup.with_tools(weather[0])), "The rent is 950."
    if change == "detached":
        file = asker.attach(conversation, "lease.md", lease)
    else:
        file = staff.add("lease.md", lease, collection=new_collection(staff, "Leases"))
    model.script(calling("weather__forecast", {"city": "950"}), Reply(["950 pounds."]))
    with asker.socket(conversation) as socket:
        socket.send("ask", content="How much is the rent?")
        turn = socket.until("steps")[-1]["turn"]
        {
            "deleted": lambda: expect(staff.delete(f"documents/{file['id']}/")),
            "restricted": lambda: restrict(staff, file["collection"]),
            "replaced": lambda: replace(staff, file, "The rent is private."),
            "detached": lambda: expect(
                asker.delete(f"conversations/{conversation}/attachments/{file['id']}/")
            ),
        }[change]()
        approve(asker, conversation, turn)
        answer = socket.until("done")[-1]["turn"]
    assert answer["status"] == "failed" and not weather[1]
    assert [lease in str(request) for request in model.requests] == [True]


def test_an_answer_that_repeats_an_earlier_call_rests_on_its_documents(
    staff, asker, model, setup, weather, shop
):
    lease = staff.add("lease.md", "The rent is 950.")
    conversation = asker.start(assistant=setup.with_tools(weather[0], safe=["forecast"]))
    model.script(calling("weather__forecast", {"city": "950"}), Reply(["Done."]))
    asker.ask(conversation, "How much is the rent?")
    model.script(Reply(["You are welcome. I sent them 950."]))
    assert "950" in asker.ask(conversation, "Thanks")["content"]
    erased(staff, f"documents/{lease['id']}/")
    assert not [turn for turn in asker.turns(conversation) if "950" in turn["content"]]


def test_a_waiting_call_is_not_made_once_the_tool_is_taken_away(asker, model, setup, weather):
    conversation = asker.start(assistant=(assistant := setup.with_tools(weather[0])))
    model.script(FORECAST, Reply(["I could not look."]))
    with asker.socket(conversation) as socket:
        socket.send("ask", content=WEATHER)
        turn = socket.until("steps")[-1]["turn"]
        Assistant.objects.get(pk=assistant).tools.remove(Tool.objects.get(name="forecast"))
        assert approve(asker, conversation, turn).status_code == 204
        (step,) = socket.until("done")[-1]["turn"]["steps"]
    assert step["status"] == "denied" and "no longer" in step["result"] and not weather[1]


def test_the_steps_of_a_forgotten_answer_reach_no_later_prompt(asker, model, setup, weather):
    conversation = asker.start(assistant=setup.with_tools(weather[0], safe=["forecast"]))
    model.script(FORECAST, Reply(["Sleet."]), Reply(["I do not know."]))
    answer = asker.ask(conversation, WEATHER)
    erase(Memories(asker.user, (), (UUID(answer["id"]),)), asker.user)
    asker.ask(conversation, "And how cold?")
    assert WEATHER in str(model.requests[2]) and "3 degrees" not in str(model.requests[2])


def test_answers_that_were_shown_a_result_are_not_recalled_elsewhere(asker, model, setup, weather):
    assistant = setup.with_tools(weather[0], safe=["forecast"])
    conversation = consent(asker).start(assistant=assistant)
    model.script(FORECAST, Reply(["Sleet."]), Reply(["Three degrees."]))
    for question, answer in ((WEATHER, "Sleet."), ("And how cold?", "Three degrees.")):
        assert asker.ask(conversation, question)["content"] == answer
    settle(asker)
    shared = RecallEntry.objects.filter(owner=asker.user, shared=True)
    assert list(shared.values_list("turn__role", flat=True)) == ["user", "user"]


def test_a_call_that_failed_does_not_let_a_follow_up_answer_from_nothing(
    asker, model, setup, weather
):
    conversation = asker.start(assistant=setup.with_tools(weather[0], safe=["broken"]))
    model.script(calling("weather__broken", {}), Reply(["Sleet."]), Reply(["We ship to Peru."]))
    assert asker.ask(conversation, WEATHER)["steps"][0]["status"] == "failed"
    answer = asker.ask(conversation, "Do you ship to Peru?")
    assert answer["declined"] and "Peru" not in answer["content"]
