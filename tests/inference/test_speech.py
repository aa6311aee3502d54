import io

import numpy as np
import pytest

from ragchat.base.errors import Refusal
from ragchat.inference.speech import RATE, WINDOW, read_wav, trimmed, windows
from ragchat.inference.whisper import Whisper
from tests.support.speaking import TINY, silence, spoken, wav


@pytest.fixture(scope="module")
def hear(find_program):
    find_program("espeak-ng")
    whisper = Whisper(TINY)
    return lambda *parts: whisper.transcribe(read_wav(io.BytesIO(wav(*parts)))).lower()


@pytest.mark.parametrize("seed", range(10))
def test_windows_lose_nothing_and_are_cut_in_pauses(seed):
    random = np.random.default_rng(seed)
    words = [random.integers(1, 9000, int(RATE * random.uniform(0.2, 6))) for _ in range(40)]
    samples = np.concatenate([part for word in words for part in (word, silence(0.4))])
    cut = list(windows(samples.astype(np.int16)))
    assert np.array_equal(np.concatenate(cut), samples)
    assert all(len(each) <= WINDOW and each[-1] == 0 for each in cut)


@pytest.mark.parametrize("level", [0, 3, 300, 5000])
def test_steady_noise_is_not_speech_even_after_a_muted_start(level):
    noise = np.random.default_rng(0).normal(0, level, 3 * RATE)
    assert not len(trimmed(np.concatenate([silence(1), noise]).astype(np.int16)))


def test_a_damaged_header_is_read_or_refused():
    random, sound, refused = np.random.default_rng(0), wav(silence(0.01)), 0
    for _ in range(1000):
        damaged = bytearray(sound[: random.integers(45, len(sound))])
        damaged[random.integers(44)] = random.integers(256)
        try:
            assert len(read_wav(io.BytesIO(damaged))) <= len(damaged) // 2
        except Refusal:
            refused += 1
    assert 0 < refused < 1000


def test_speech_beyond_thirty_seconds_is_heard_in_order(hear):
    first, last = spoken("Good morning, how are you today?"), spoken("Where is the office?")
    text = hear(first, silence(62), last / 20)
    assert text.startswith("good morning") and text.endswith("office?")


def test_another_language_is_not_translated(hear):
    assert "días" in hear(spoken("Buenos días, ¿cuántos días de vacaciones tengo?", "es"))


def test_no_words_are_made_up_for_knocking_or_a_beep(hear):
    time = np.arange(4 * RATE) / RATE
    noise = np.random.default_rng(0).normal(0, 20, len(time))
    assert hear(noise * (1 + 200 * np.exp(-40 * (time % 0.3)))) == ""
    assert hear(noise + 4000 * np.sin(2500 * time) * (time % 1 < 0.4)) == ""
