"""Made-up text with the statistics of real text: English words by Zipf's law, and topics."""

import json

import numpy as np

TOPICS = 500
_TOPIC_WORDS = 60
_ON_TOPIC = 0.2  # the share of a text's words that come from its topic


class Writer:
    def __init__(self, seed):
        self.words = _vocabulary()
        self.random = np.random.default_rng(seed)
        self._general = _zipf(len(self.words))
        self._topical = _zipf(_TOPIC_WORDS)
        same_every_run = np.random.default_rng(0)
        self._topics = same_every_run.integers(500, len(self.words), (TOPICS, _TOPIC_WORDS))

    def draw(self, topic, length, on_topic=_ON_TOPIC):
        which, kind = self.random.random((2, length))
        topical = self._topics[topic, np.searchsorted(self._topical, which)]
        general = np.searchsorted(self._general, which)
        return self.words[np.where(kind < on_topic, topical, general)].tolist()

    def text(self, topic, length):
        return in_sentences(self.draw(topic, length))

    def question(self, topic):
        return f"What about {' '.join(self.draw(topic, self.random.integers(4, 14), 0.5))}?"

    def subject(self, topic):
        return " ".join(self.words[self._topics[topic, :8]])


def in_sentences(words):
    sentences = (" ".join(words[i : i + 14]) for i in range(0, len(words), 14))
    return " ".join(f"{sentence.capitalize()}." for sentence in sentences)


def _vocabulary():
    """BERT's vocabulary lists its whole words from the commonest down."""
    from django.conf import settings

    from ragchat.inference.model_files import converted_model

    file = converted_model(settings.RERANKER) / "source" / "tokenizer.json"
    ranks = json.loads(file.read_text(encoding="utf-8"))["model"]["vocab"]
    words = sorted(ranks, key=ranks.get)
    return np.array([w for w in words if len(w) > 1 and w.isascii() and w.isalpha()], object)


def _zipf(size):
    shares = np.cumsum(1 / np.arange(1, size + 1))
    return shares / shares[-1]
