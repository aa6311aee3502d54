"""A recording, as 16-bit samples at 16 kHz: reading it, and finding where someone may speak."""

import io
import wave
from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from ragchat.base.errors import Refusal, TooLarge

Samples = NDArray[np.int16]

RATE = 16_000
MAX_SECONDS = 300
MAX_MEGABYTES = 10  # holds that many seconds
WINDOW = 30 * RATE  # what Whisper hears at once

_FRAME = RATE // 50
_FAINTEST = 20  # of 32,768, which is -64 dB
_ABOVE_BACKGROUND = 1.6
_SHORTEST_WORD = 6  # frames
_PAUSE = 15  # frames
_MARGIN = RATE // 2


def read_wav(file: IO[bytes]) -> Samples:
    try:
        with wave.open(file, "rb") as sound:
            if (sound.getnchannels(), sound.getsampwidth(), sound.getframerate()) != (1, 2, RATE):
                raise wave.Error
            # The header's own length is no guide: a program that writes to a pipe cannot know it.
            data = sound.readframes(MAX_SECONDS * RATE + 1)
    except (wave.Error, EOFError, RuntimeError):
        raise Refusal("Send a WAV file of 16-bit PCM, with one channel, at 16,000 Hz.") from None
    if len(data) // 2 > MAX_SECONDS * RATE:
        raise TooLarge(f"A recording can be up to {MAX_SECONDS // 60} minutes long.")
    return np.frombuffer(data, np.int16, len(data) // 2)


def as_wav(samples: Samples) -> bytes:
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, RATE, len(samples), "NONE", ""))
        sound.writeframes(samples.tobytes())
    return file.getvalue()


def trimmed(samples: Samples) -> Samples:
    """Without the silence or steady noise at its ends, for which Whisper would make up words.

    It is empty if there is nothing else.
    """
    loudness = _loudness(samples)
    audible = loudness[loudness > 0]  # a microphone that is starting or muted gives zeros
    if not len(audible):
        return samples[:0]
    least = max(_FAINTEST, _ABOVE_BACKGROUND * float(np.percentile(audible, 10)))
    loud = np.flatnonzero(loudness > least) * _FRAME
    if len(loud) < _SHORTEST_WORD:
        return samples[:0]
    return samples[max(0, loud[0] - _MARGIN) : loud[-1] + _MARGIN]


def windows(samples: Samples, longest: int = WINDOW) -> Iterator[Samples]:
    """Each is cut at the quietest moment of its last third, so that no word is split."""
    earliest = longest * 2 // 3
    while len(samples):
        end = len(samples)
        if end > longest:
            pauses = np.convolve(_loudness(samples[earliest:longest]), np.ones(_PAUSE), "valid")
            end = earliest + (int(pauses.argmin()) + _PAUSE // 2) * _FRAME
        yield samples[:end]
        samples = samples[end:]


def _loudness(samples: Samples) -> NDArray[np.float32]:
    frames = samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME)
    loudness: NDArray[np.float32] = frames.std(axis=1, dtype=np.float32)
    return loudness
