"""Runs a converted Whisper model."""

import os
import sys
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from tokenizers import Tokenizer

from ragchat.inference.encoder import CORES, Floats
from ragchat.inference.model_files import WHISPER, converted_model
from ragchat.inference.speech import RATE, WINDOW, Samples, trimmed, windows

_SPAN, _HOP = 400, 160  # samples in one spectrum, and from one to the next
_MOST_TOKENS = 224  # that Whisper writes for one window
_SHORTEST_SPLIT = 8 * RATE
_NOT_SPEECH = 0.6  # noises score from 0.64 up, and speech up to 0.2
_SURE_OF_LANGUAGE = 0.9  # as it is of no noise
_FAVOUR = 3  # a word or two can sound like several languages
_NICENESS = 5  # answers go first, and yet a busy machine still transcribes


class Whisper:
    def __init__(self, name: str) -> None:
        folder = converted_model(name, WHISPER)
        self._tokenizer = Tokenizer.from_file(folder / "source" / "tokenizer.json").compile()
        with ThreadPoolExecutor(1) as starter:
            self._model = starter.submit(_start_model, folder).result()
        self._filters = _mel_filters(self._model.n_mels)

    def transcribe(self, samples: Samples, likely_languages: Collection[str] = ()) -> str:
        likely = {f"<|{code}|>" for code in likely_languages}
        return " ".join(filter(None, self._texts(samples, likely, WINDOW)))

    def _texts(self, samples: Samples, likely: set[str], longest: int) -> Iterator[str]:
        for window in filter(len, map(trimmed, windows(samples, longest))):
            tokens = self._tokens(window, likely)
            if len(tokens) < _MOST_TOKENS - 1:
                yield self._tokenizer.decode(tokens).strip()
            elif len(window) > _SHORTEST_SPLIT:
                # Whisper ran out of room: it is repeating itself, or the script takes many tokens.
                yield from self._texts(window, likely, len(window) * 2 // 3)

    def _tokens(self, window: Samples, likely: set[str]) -> list[int]:
        """Empty for noise. The language that is heard joins the likely ones."""
        heard, task, certainty = self._encode(window), [], 0.0
        if self._model.is_multilingual:
            language, certainty = max(
                self._model.detect_language(heard)[0],
                key=lambda each: each[1] * (_FAVOUR if each[0] in likely else 1),
            )
            task = [language, "<|transcribe|>"]
        (result,) = self._model.generate(
            heard,
            [["<|startoftranscript|>", *task, "<|notimestamps|>"]],
            max_length=2 * _MOST_TOKENS,
            return_no_speech_prob=True,
        )
        if result.no_speech_prob > _NOT_SPEECH and certainty < _SURE_OF_LANGUAGE:
            return []
        likely.update(task[:1])
        return list(result.sequences_ids[0])

    def _encode(self, samples: Samples) -> Any:
        import ctranslate2

        features = ctranslate2.StorageView.from_array(_log_mel(samples, self._filters)[None])
        return self._model.encode(features)


def _start_model(folder: Path) -> Any:
    """One window at a time, on half of the cores. Its threads inherit this one's low priority."""
    import ctranslate2

    if sys.platform == "linux":  # elsewhere it would be the whole process's
        os.nice(_NICENESS)
    return ctranslate2.models.Whisper(
        str(folder), compute_type="int8", inter_threads=1, intra_threads=max(1, CORES // 2)
    )


def _log_mel(samples: Samples, filters: Floats) -> Floats:
    """The spectrogram that Whisper was trained on, padded with silence to a whole window."""
    sound = np.pad(samples / np.float32(2**15), (0, WINDOW - len(samples)))
    spans = sliding_window_view(np.pad(sound, _SPAN // 2, "reflect"), _SPAN)[:-1:_HOP]
    power = np.abs(np.fft.rfft(spans * np.hanning(_SPAN + 1)[:-1].astype(np.float32))) ** 2
    # Not a matrix product, which would start a thread on every core.
    levels = np.log10(np.maximum(np.einsum("bf,tf->bt", filters, power), 1e-10))
    return np.ascontiguousarray((np.maximum(levels, levels.max() - 8) + 4) / 4, np.float32)


def _mel_filters(bands: int) -> Floats:
    """Triangles of equal area on Slaney's scale: linear to 1 kHz, which is 15, then logarithmic."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, bands + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * np.exp((mels - 15) * step))
    hertz = np.fft.rfftfreq(_SPAN, 1 / RATE)
    corners = sliding_window_view(edges, 3)
    triangles = [np.interp(hertz, each, [0, 2 / (each[2] - each[0]), 0]) for each in corners]
    return np.array(triangles, np.float32)
