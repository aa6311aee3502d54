"""WebVTT and SRT: what was said, as a paragraph for each turn, after its time and speaker."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass

from knowledge.parsers.decoding import decode, tidy, without_fence
from knowledge.parsers.hidden import COMMENTS
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.prose import ends_sentence, join_wrapped
from knowledge.parsers.types import Parsed, Unreadable

_TIMING = re.compile(r"\s*(?:(\d+):)?(\d\d?):(\d\d?)(?:[.,:]\d+)?\s*-+>\s*\d")
_NOT_SPEECH = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
_VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s++([^<>]*)>")
_MARKUP = re.compile(r"</?(?:[bciuv]|font|lang|ruby|rt)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}", re.I)
_NAMED = re.compile(r"(?:>> ?|- )?([^\W\d][^:!?]{0,50}): +(?=\S)")
_MOST_NAME_WORDS = 5
# A long turn is cut, so that every passage of it says who spoke.
_LONG_TURN = 400


@dataclass
class _Turn:
    time: str
    speaker: str
    text: str


def parse(data: bytes) -> Parsed:
    text = without_fence(tidy(decode(data)))
    hidden: list[str] = []
    turns: list[_Turn] = []
    for said in _lines(text, hidden):
        if turns and _goes_on(turns[-1], said):
            turns[-1].text = join_wrapped([turns[-1].text, said.text])
        else:
            turns.append(said)
    if not turns and text.strip() and not text.lstrip().startswith("WEBVTT"):
        raise Unreadable("No timed captions were found. If it is plain text, add it as .txt.")
    blocks = (Block(f"[{t.time}] {t.speaker}{': ' * bool(t.speaker)}{t.text}") for t in turns)
    return Parsed(to_sections(blocks), hidden=tuple(hidden))


def _goes_on(turn: _Turn, said: _Turn) -> bool:
    longest = _LONG_TURN if ends_sentence(turn.text) else 2 * _LONG_TURN
    return turn.speaker == said.speaker and len(turn.text) < longest


def _lines(text: str, hidden: list[str]) -> Iterator[_Turn]:
    last = _Turn("", "", "")
    for time, lines in _cues(text, hidden):
        speaker = ""
        for place, line in enumerate(lines):
            # The text before any voice, and then each voice with its text.
            pieces = ["", *_VOICE.split(line)]
            for voice, words in zip(pieces[::2], pieces[1::2], strict=True):
                speaker = html.unescape(voice).strip() or speaker
                words = html.unescape(_MARKUP.sub("", words)).strip()
                named = None if _VOICE.search(lines[0]) else _NAMED.match(words)
                if named and _is_name(named[1]):
                    speaker, words = named[1], words[named.end() :]
                # Live captions scroll, so a cue starts with the line that ended the last.
                is_repeat = place == 0 and (speaker, words) == (last.speaker, last.text)
                if words and not is_repeat:
                    last = _Turn(time, speaker, words)
                    yield _Turn(time, speaker, words)


def _is_name(label: str) -> bool:
    words = label.split()
    return len(words) <= _MOST_NAME_WORDS and not (words[0].islower() or words[-1].islower())


def _cues(text: str, hidden: list[str]) -> list[tuple[str, list[str]]]:
    """Goes by the lines of times, since editors add and lose the blank lines between cues."""
    cues: list[tuple[str, list[str]]] = []
    lines = [line.strip() for line in text.split("\n")]
    is_vtt, is_speech = text.lstrip().startswith("WEBVTT"), False
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        if timing := _TIMING.match(line):
            cues.append((":".join(part.zfill(2) for part in timing.groups("0")), []))
            is_speech = True
        elif is_vtt and not before and (kind := _NOT_SPEECH.match(line)):
            hidden += [COMMENTS] * (kind[1] == "NOTE")
            is_speech = False
        elif line and is_speech and not (_TIMING.match(after) and (line.isdecimal() or not before)):
            cues[-1][1].append(line)
    return cues
