"""Splits text into sentences. A line break always ends one."""

import re

_END = re.compile(r"(?<![.!?؟।])[.!?؟।]++[\"'”’)\]]*+\s+|[。！？]+[」』”]*\s*")
_ABBREVIATION = re.compile(
    r"(?:\b(?:[A-Z]|e\.g|i\.e|U\.S|U\.K|[ap]\.m|vs?|cf|approx|incl|Mrs?|Ms|Dr|Prof|St|No|Fig|Inc"
    r"|Ltd|Co|Art|Sec|pp?)|^\W*\d{1,3})\.\s+$"
)


def split_sentences(text: str) -> list[str]:
    sentences = []
    for line in text.splitlines():
        start = 0
        for end in _END.finditer(line):
            tail = line[max(start, end.start() - 12) : end.end()]
            if not _ABBREVIATION.search(tail) and not line[end.end() : end.end() + 1].islower():
                sentences.append(line[start : end.end()].strip())
                start = end.end()
        sentences.append(line[start:].strip())
    return [sentence for sentence in sentences if sentence]
