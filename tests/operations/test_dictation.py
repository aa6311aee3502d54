import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from conversations.operations.connection import key_of, rewrap_model_key
from conversations.operations.models import Transcriber
from ragchat.audit.models import AuditEntry
from ragchat.base.keys import new_master_key, using_master_key
from ragchat.base.rates import Rate
from ragchat.inference.speech import MAX_SECONDS
from tests.support.clients import expect
from tests.support.jobs import drain, forget, sweep
from tests.support.services import wait_until
from tests.support.speaking import RATE, TINY, ScriptedTranscriber, silence, spoken, wav

PAGE = "/admin/dictation/"
KEY = "sk-for-speech"
HUMMING = wav(3000 * np.sin(np.arange(RATE) / 10) * np.hanning(RATE))


@pytest.fixture
def endpoint(office):
    with ScriptedTranscriber() as server:
        given = {"address": server.url, "key": KEY, "model": "whisper-1"}
        assert office.post(PAGE, given).status_code == 302
        server.requests.clear()
        yield server


def say(client, sound=HUMMING, **fields):
    return client.post("transcriptions/", files={"file": ("my name.wav", sound)}, data=fields)


@pytest.mark.both_profiles
def test_whisper_is_fetched_by_a_job_and_hears_until_it_is_turned_off(
    office, member, browse, settings, find_program
):
    find_program("espeak-ng")
    settings.WHISPER, page = TINY, browse(member.user)
    assert "Downloading" in office.post(f"{PAGE}whisper/", {"model": TINY}, follow=True).text
    assert say(member).status_code == 409 and 'id="dictate"' not in page.get("/").text
    forget()  # the message is lost
    sweep()
    assert 'id="dictate"' in page.get("/").text
    assert "transcribed on this server" in page.get("/privacy/").text
    assert "office" in expect(say(member, wav(spoken("Where is the office?"))))["text"]
    assert "office" not in member.server.output

    office.post(f"{PAGE}off/")
    assert "Dictation is off" in expect(say(member), 409)["detail"]
    entries = AuditEntry.objects.filter(action__startswith="dictation.").order_by("number")
    assert [each.action for each in entries] == ["dictation.turned_on", "dictation.turned_off"]


def test_a_model_that_cannot_be_had_is_reported(office, member, settings, tmp_path):
    settings.WHISPER = str(tmp_path)
    assert office.post(f"{PAGE}whisper/", {"model": TINY}).status_code == 400
    office.post(f"{PAGE}whisper/", {"model": tmp_path})
    drain()
    assert "has no config.json" in office.get(PAGE).text
    assert say(member).status_code == 409
    Transcriber.objects.update(state="ready")  # as if the worker's machine had the folder
    assert "could not load the speech model" in expect(say(member), 503)["detail"]


def test_an_endpoint_gets_the_sound_alone_and_people_are_told(endpoint, member, browse, office):
    assert expect(say(member, recipient=endpoint.host)) == {"text": "What the server heard."}
    ((headers, body),) = endpoint.requests
    assert headers["Authorization"] == f"Bearer {KEY}"
    assert b"whisper-1" in body and HUMMING[-RATE:] in body and b"my name" not in body
    assert all(endpoint.host in browse(member.user).get(each).text for each in ("/", "/privacy/"))
    assert KEY not in office.get(PAGE).text


def test_it_gets_no_silence_and_nothing_that_was_meant_for_this_server(endpoint, member):
    assert expect(say(member, wav(silence(2)))) == expect(say(member, wav([]))) == {"text": ""}
    assert "Reload" in expect(say(member, recipient=""), 409)["detail"]
    assert not endpoint.requests


def test_its_key_is_wrapped_and_follows_the_master_key(endpoint):
    assert KEY.encode() not in bytes(Transcriber.objects.get().wrapped_key)
    rewrap_model_key(new_key := new_master_key())
    with using_master_key(new_key):
        assert key_of(Transcriber.objects.get()) == KEY


@pytest.mark.parametrize(
    ("reply", "problem"),
    [
        ((401, {"error": "my secret"}), "did not accept the key"),
        ((500, {"error": "my secret"}), "HTTP 500"),
        ((200, "<html>my secret"), "could not be understood"),
        ((200, {"text": None}), "could not be understood"),
        ((200, ["my secret"]), "could not be understood"),
    ],
)
def test_a_failing_endpoint_is_explained_and_not_saved(endpoint, member, office, reply, problem):
    endpoint.script = lambda: reply
    detail = expect(say(member), 503)["detail"]
    assert problem in detail and "my secret" not in detail + member.server.output
    assert problem in office.post(PAGE, {"address": endpoint.url, "model": "other"}).text
    assert Transcriber.objects.get().model == "whisper-1"


def test_other_formats_and_long_recordings_are_refused(endpoint, member):
    for sound in (b"", b"OggS" * 100, wav(silence(1), rate=44_100)):
        assert "16,000 Hz" in expect(say(member, sound), 400)["detail"]
    assert "5 minutes" in expect(say(member, wav(silence(MAX_SECONDS + 1))), 413)["detail"]


def test_recordings_have_a_rate_of_their_own(endpoint, member, settings):
    settings.QUESTION_RATE = Rate(2, 60)
    assert [say(member).status_code for _ in range(3)] == [200, 200, 429]
    member.ask(member.start(), "Hello?")


@pytest.mark.both_profiles
def test_one_person_cannot_take_every_place_or_hold_up_an_answer(endpoint, member, staff):
    release = threading.Event()
    endpoint.script = lambda: release.wait(20) and (200, {"text": "Late."})
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(say, each) for each in (member, member, staff)]
        wait_until(lambda: len(endpoint.requests) == 3)
        assert say(member).status_code == 429
        assert staff.ask(staff.start(), "Hello?")["status"] == "complete"
        release.set()
    assert all(each.result().is_success for each in waiting) and say(member).is_success
