import pytest
from playwright.sync_api import expect

from conversations.operations.transcriber_choice import use_whisper
from tests.browser.chat_page import ChatPage
from tests.browser.test_accessibility import serious_faults
from tests.scripted_model import Reply
from tests.support.jobs import drain
from tests.support.services import wait_until
from tests.support.speaking import TINY, ScriptedTranscriber, fake_microphone, silence, spoken, wav

# Chromium without a desktop has no voices, so these stand in for the device's.
VOICES = """(voices) => {
  window.said = [];
  window.SpeechSynthesisUtterance = class { constructor(text) { this.text = text; } };
  speechSynthesis.getVoices = () => voices;
  speechSynthesis.speak = (utterance) => said.push(utterance);
}"""
READ_TO_THE_END = """() => {
  for (const each of said) each.onend();
  return said.map(({ voice, text }) => [voice.name, text]);
}"""
REMOTE = {"name": "vendor", "lang": "en-US", "localService": False, "default": True}
LOCAL = [{"name": each, "lang": each, "localService": True} for each in ("de-DE", "en-GB")]


@pytest.fixture(scope="module")
def browser(browser, find_program, tmp_path_factory):
    find_program("espeak-ng")
    file = tmp_path_factory.mktemp("microphone") / "speech.wav"
    file.write_bytes(wav(silence(0.5), spoken("Where is the office?")))
    program = find_program("chromium-headless-shell", "chromium")
    with browser.browser_type.launch(executable_path=program, args=fake_microphone(file)) as ours:
        yield ours


def speak(chat):
    chat.button("Dictate").press("Enter")
    expect(chat.page.get_by_role("timer")).to_have_text("0:03 of 5:00")


def test_speech_joins_what_was_typed_and_waits_to_be_sent(visit, asker, admin):
    use_whisper(admin, TINY)
    drain()
    wait_until(lambda: asker.post("transcriptions/", files={"file": wav([])}).is_success, 120)
    chat = ChatPage(visit(asker.server, asker.user))
    chat.box.fill("Hello.")
    speak(chat)
    assert not serious_faults(chat.page)
    chat.box.press("Enter")  # ends the recording, and sends nothing
    expect(chat.box).to_have_value("Hello. Where is the office?")
    expect(chat.box).to_be_focused()
    chat.box.press("Enter")
    expect(chat.questions).to_have_text("Hello. Where is the office?")


def test_a_recording_can_be_discarded_and_outlasts_a_failure(visit, asker, admin):
    with ScriptedTranscriber() as server:
        office = visit(asker.server, admin, "/admin/dictation/")
        office.get_by_label("Address").fill(server.url)
        office.get_by_label("Model", exact=True).fill("whisper-1")
        office.keyboard.press("Enter")
        expect(office.get_by_text("Dictation is on.")).to_be_visible()
        assert not serious_faults(office)
        chat = ChatPage(visit(asker.server, asker.user))
        speak(chat)
        expect(chat.page.locator("#dictation")).to_contain_text(server.host)
        chat.page.keyboard.press("Escape")
        expect(chat.page.locator("#dictation")).to_be_hidden()

        working, server.script = server.script, lambda: (429, {})
        speak(chat)
        chat.page.keyboard.press("Space")
        expect(chat.refusal).to_contain_text("too busy")
        assert not serious_faults(chat.page)
        server.script = working
        chat.button("Try again").press("Enter")
        expect(chat.box).to_have_value("What the server heard.")
        assert len(server.requests) == 3  # the admin's test, and one recording twice


def test_an_answer_is_read_by_a_local_voice_without_its_marks(chat, model):
    table = "| Kind | Time |\n|---|---|\n| Card | quick |"
    model.script(Reply([f"## Refunds\nThey take **7** days [1]. Or 99 days.\n\n{table}"]))
    chat.ask()
    button = chat.button("Read the answer aloud")
    chat.page.evaluate(VOICES, [REMOTE])
    button.click()
    expect(chat.page.locator("#toast")).to_contain_text("no voice of its own")
    assert chat.page.evaluate("said") == []

    chat.page.evaluate(VOICES, [REMOTE, *LOCAL])
    button.press("Enter")
    expect(button).to_have_attribute("aria-pressed", "true")
    assert not serious_faults(chat.page)
    sentences = ["Refunds", "They take 7 days.", "Or 99 days.", "Kind, Time", "Card, quick"]
    assert chat.page.evaluate(READ_TO_THE_END) == [["en-GB", each] for each in sentences]
    expect(button).to_have_attribute("aria-pressed", "false")


def test_the_voice_follows_the_language_and_can_be_stopped(chat, model):
    first = "Die Erstattung dauert gewöhnlich fünf bis sieben Werktage für alle Käufer."
    model.script(Reply([f"{first} Danach ist das Geld zurück."]))
    chat.ask()
    button, new_chat = chat.button("Read the answer aloud"), chat.page.get_by_text("New chat").first
    for stop in (button.click, lambda: button.press("Escape"), new_chat.click):
        chat.page.evaluate(VOICES, LOCAL)
        button.click()
        expect(button).to_have_attribute("aria-pressed", "true")
        stop()
        assert chat.page.evaluate(READ_TO_THE_END) == [["de-DE", first]]
