"""Runs a converted BERT model."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from ragchat.inference.model_files import converted_model, description

Floats = NDArray[np.float32]

_BATCH_TOKENS = 768
_MOST_PADDING = 24
_MAX_CHARACTERS_PER_TOKEN = 12
CORES = min(os.cpu_count() or 1, 4)
# Documents get half of a model's threads, so that a question never queues behind them.
_bulk_threads = ThreadPoolExecutor(CORES, "encoding")


class Encoder:
    def __init__(self, name: str) -> None:
        import ctranslate2

        self.folder = converted_model(name)
        longest = description(self.folder, "config.json")["max_position_embeddings"]
        trained = description(self.folder, "sentence_bert_config.json").get("max_seq_length")
        self.max_tokens: int = min(trained or longest, longest)
        self._tokenizer = Tokenizer.from_file(self.folder / "source" / "tokenizer.json").compile()
        self._model = ctranslate2.Encoder(
            str(self.folder),
            compute_type="int8",
            inter_threads=2 * CORES,
            intra_threads=1,
        )

    def count_tokens(self, text: str) -> int:
        return len(
            self._tokenizer.encode(text, add_special_tokens=False, padding=None, truncation=None)
        )

    def encode(
        self, inputs: Sequence[str | tuple[str, str]], *, in_bulk: bool = False
    ) -> Iterator[tuple[int, Floats]]:
        """Yields each input's position with the states of its tokens, in no set order."""
        encodings = [
            self._tokenizer.encode(
                self._shorten(text),
                encode_special_tokens=True,  # "[SEP]" in someone's text is only text
                padding=None,
                truncation=Truncation(max_length=self.max_tokens),
            )
            for text in inputs
        ]

        def forward(batch: list[int]) -> Floats:
            output = self._model.forward_batch(
                [encodings[i].ids for i in batch],
                token_type_ids=[encodings[i].type_ids for i in batch],
            )
            return np.array(output.last_hidden_state)

        batches = list(_batches([len(encoding) for encoding in encodings]))
        can_wait = in_bulk and len(inputs) > 1  # a lone text may be a fact that is being told
        outputs = _bulk_threads.map(forward, batches) if can_wait else map(forward, batches)
        for batch, output in zip(batches, outputs, strict=True):
            for i, states in zip(batch, output, strict=True):
                yield i, states[: len(encodings[i])]

    def _shorten(self, text: str | tuple[str, str]) -> str | tuple[str, str]:
        limit = self.max_tokens * _MAX_CHARACTERS_PER_TOKEN
        return text[:limit] if isinstance(text, str) else (text[0][:limit], text[1][:limit])


def _batches(lengths: Sequence[int]) -> Iterator[list[int]]:
    """Groups inputs of like length, so that little work goes on padding."""
    batch: list[int] = []
    for i in sorted(range(len(lengths)), key=lengths.__getitem__):
        is_full = (len(batch) + 1) * lengths[i] > _BATCH_TOKENS
        if batch and (is_full or lengths[i] - lengths[batch[0]] > _MOST_PADDING):
            yield batch
            batch = []
        batch.append(i)
    if batch:
        yield batch
