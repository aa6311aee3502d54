"""Dictates into a real server through Chromium: words right, audio on disk, and the first token."""

import asyncio
import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np
from playwright.sync_api import expect, sync_playwright

from benchmarks.load.scenes import TOKEN_MILLISECONDS, keep_asking
from benchmarks.store import opened_store, options
from tests.support.clients import Client
from tests.support.services import wait_until
from tests.support.speaking import RATE, fake_microphone, samples_of, silence, spoken, wav

QUESTIONS = """\
How many days of holiday can I carry over into next year?
Who approves my expenses when my manager is away?
What is the notice period for a permanent employee?
Can I work from another country during the summer?
Summarise the security policy for a new colleague.
Which of the two quotes includes delivery and installation?
Where did we get to with the office move?
How long does a refund take to reach the customer?
Draft a polite email asking the supplier for a discount.
What should I do if my laptop is stolen?
Does the health insurance cover my children?
When is the deadline for submitting travel receipts?
Remember that I prefer short answers with examples.
Is parental leave paid in full, and for how long?
Compare the warranty terms in these contracts.
Who do I contact about a broken chair?
Are contractors allowed to use the company car?
What changed in the latest version of the handbook?
How do I reset my password without my phone?
List the public holidays that fall on a Monday.""".splitlines()

_QUESTIONS_A_SECOND = 2
_SPEAKERS = 4


def main():
    parser = options(__doc__)
    parser.add_argument("--model", default="openai/whisper-small")
    parser.add_argument("--piper", nargs="+", type=Path, help="voices, in place of espeak-ng")
    parser.add_argument("--questions", type=int, default=len(QUESTIONS))
    parser.add_argument("--people", type=int, default=40)
    parser.add_argument("--seconds", type=int, default=45, help="of each spell of chatting")
    asked = parser.parse_args()
    speech = {
        text: _by_piper(text, asked.piper[n % len(asked.piper)]) if asked.piper else spoken(text)
        for n, text in enumerate(QUESTIONS[: asked.questions])
    }
    with opened_store(asked.profile):
        from benchmarks.load.site import running_site
        from conversations.operations.dictation import transcriber_in_use
        from conversations.operations.transcriber_choice import use_whisper
        from ragchat.accounts.tokens import issue_token
        from ragchat.accounts.users import add_user, new_user
        from tests.browser.conftest import session_of

        scratch = Path(os.environ["TEST_SCRATCH"])
        (scratch / "tmp").mkdir()
        os.environ["TMPDIR"] = str(scratch / "tmp")
        users = [add_user(new_user(f"speaker-{n}", None), "admin") for n in range(_SPEAKERS)]
        with running_site() as site:
            del os.environ["TMPDIR"]  # it was for the server, and not for the browser
            use_whisper(users[0], asked.model)
            wait_until(transcriber_in_use, 900, "the model")
            before = site.megabytes()
            sent = _dictate(site.server.url, session_of(users[0]), speech, scratch)
            print(f"The server grew by {site.megabytes() - before:.0f} MB")
            speakers = [Client(site.server, issue_token(user, "benchmark")) for user in users]
            whole = wav(*(part for each in speech.values() for part in (each, silence(0.7))))
            with ThreadPoolExecutor() as pool:
                transcribing = pool.submit(_all_at_once, speakers[0], speech, whole)
                time.sleep(1)
                _search_disk(site, scratch, [*sent, whole])  # while the server holds one
                transcribing.result()
            if asked.seconds:
                asyncio.run(_chat_meanwhile(site, speakers, sent, asked))


def _by_piper(text, voice):
    command = ["piper", "--model", voice, "--output-file", "-"]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    return samples_of(done.stdout)


def _dictate(url, session, speech, scratch):
    """Returns the recordings that the browser sent."""
    microphone, heard, waits, sent, hosts = scratch / "microphone.wav", [], [], [], set()

    def watch(route):
        hosts.add(route.request.url.split("/")[2])
        if route.request.url.endswith("/transcriptions/"):
            body = route.request.post_data_buffer
            sent.append(body[body.index(b"RIFF") :])
        route.continue_()

    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=program, args=fake_microphone(microphone))
        page = browser.new_page()
        page.context.add_cookies([{"name": "ragchat_session", "value": session, "url": url}])
        page.route("**/*", watch)
        page.goto(url)
        for text, samples in speech.items():
            microphone.write_bytes(wav(silence(0.5), samples))
            page.fill("#question", "")
            page.click("#dictate")
            page.wait_for_selector("#dictation")
            page.wait_for_timeout(1000 * len(samples) / RATE + 1200)
            page.click("#dictate")
            started = time.perf_counter()
            expect(page.locator("#dictation")).to_be_hidden(timeout=60_000)
            waits.append(time.perf_counter() - started)
            heard.append(page.input_value("#question"))
            if _words(heard[-1]) != _words(text):
                print(f"  {text} -> {heard[-1]}")
        browser.close()
    microphone.unlink()
    print(
        f"{len(speech)} questions: {_score(speech, heard)}. Wait: median {np.median(waits):.1f} s, "
        f"longest {max(waits):.1f} s. The page reached {', '.join(hosts)}"
    )
    return sent


def _all_at_once(speaker, speech, whole):
    started = time.perf_counter()
    text = speaker.post("transcriptions/", files={"file": whole}).json()["text"]
    print(
        f"As one recording of {len(whole) / 2 / RATE:.0f} s: "
        f"{_score([' '.join(speech)], [text])}, in {time.perf_counter() - started:.1f} s"
    )


def _words(text):
    return re.findall(r"[\w']+", text.lower())


def _score(said, heard):
    """A word that is wrong, missing or added counts against it."""
    errors = sum(
        max(end - start, other_end - other_start)
        for one, other in zip(said, heard, strict=True)
        for kind, start, end, other_start, other_end in SequenceMatcher(
            None, _words(one), _words(other), autojunk=False
        ).get_opcodes()
        if kind != "equal"
    )
    total = sum(len(_words(each)) for each in said)
    return f"{1 - errors / total:.1%} of {total} words right"


async def _chat_meanwhile(site, speakers, sent, asked):
    people = await site.people(asked.people)
    site.pace(TOKEN_MILLISECONDS)

    def keep_dictating(speaker):
        end, count = time.monotonic() + asked.seconds, 0
        while time.monotonic() < end:
            reply = speaker.post("transcriptions/", files={"file": sent[count % len(sent)]})
            count += reply.is_success
        return count

    async def chat(title, until):
        outcomes = await keep_asking(people, len(people) / _QUESTIONS_A_SECOND, until)
        p50, p95 = np.percentile([each.milliseconds for each in outcomes], [50, 95])
        print(
            f"{title}: first token p50 {p50:.0f} ms, p95 {p95:.0f} ms of {len(outcomes)} answers, "
            f"{sum(bool(each.error) for each in outcomes)} errors, load {os.getloadavg()[0]:.1f}"
        )

    await chat("No dictation", asyncio.sleep(asked.seconds))
    with ThreadPoolExecutor(len(speakers)) as pool:
        work = (asyncio.wrap_future(pool.submit(keep_dictating, each)) for each in speakers)
        counts = asyncio.gather(*work)
        await chat(f"{len(speakers)} people dictating without a pause", counts)
    print(f"  {sum(counts.result())} recordings were transcribed")


def _search_disk(site, scratch, recordings):
    """The store, the logs, the temporary folder, and deleted files that the server has open."""
    pieces = [max(re.findall(b"(?s).{64}", each), key=lambda b: len(set(b))) for each in recordings]
    opened = (
        file for each in site.processes for file in Path(f"/proc/{each.process.pid}/fd").iterdir()
    )
    files = [file for file in (*scratch.rglob("*"), *opened) if file.is_file()]
    holding = []
    for file in files:
        with suppress(FileNotFoundError):
            if any(map(file.read_bytes().__contains__, [b"WAVEfmt ", *pieces])):
                holding.append(file)
    print(f"Audio in {len(holding)} of {len(files)} files", *holding)


if __name__ == "__main__":
    main()
