"""Changes one figure or quotation of an answer, as a careless model might."""

import random
import re

from conversations.history.markdown import CITATION

_WORDS = ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "twelve"]
_FIGURE = rf"\d+(?:,\d{{3}})*|\b(?:{'|'.join(_WORDS)})\b"
_PASSED_OVER = rf"(?s:```.*?```)|{CITATION.pattern}|(?m:^\s*\d+[.)] )"
_ALTERABLE = re.compile(rf"{_PASSED_OVER}|(?P<quoted>[\"“][^\"”\n]+[\"”])|(?P<figure>{_FIGURE})")
_OTHER_WORDS = ["never", "always", "manager", "weekly", "optional", "written", "account"]


def altered(answer: str, chance: random.Random) -> tuple[str, int] | None:
    """Also where. None if it has neither."""
    places = [each for each in _ALTERABLE.finditer(answer) if each["quoted"] or each["figure"]]
    if not places:
        return None
    place = chance.choice(places)
    new = (_requoted if place["quoted"] else _renumbered)(place[0], chance)
    return answer[: place.start()] + new + answer[place.end() :], place.start()


def _renumbered(figure: str, chance: random.Random) -> str:
    if figure in _WORDS:
        return chance.choice([word for word in _WORDS if word != figure])
    value = int(figure.replace(",", ""))
    others = {value + 1, value - 1, value + chance.randint(2, 14), value * 2, value // 2}
    new = chance.choice(sorted(each for each in others if each > 0 and each != value))
    return f"{new:,}" if "," in figure else str(new)


def _requoted(quotation: str, chance: random.Random) -> str:
    words = quotation[1:-1].split()
    at = chance.randrange(len(words))
    words[at] = chance.choice([word for word in _OTHER_WORDS if word != words[at].lower()])
    return quotation[0] + " ".join(words) + quotation[-1]
