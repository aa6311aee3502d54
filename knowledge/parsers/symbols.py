"""Fonts that draw signs in place of letters. In Symbol, the "m" of "50 mg" is a μ."""

UNKNOWN = "⍰"
UNKNOWN_WARNING = f"Some signs in a picture font could not be read, and stand as {UNKNOWN}."

# Each run of characters starts at the code before it.
_RUNS = {
    "symbol": {
        0x21: "!∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾",
        0x61: "αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼",
        0xA0: "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑",
        0xF1: "⟩∫",
    },
    "wingdings": {
        0x21: "✏✂✁",
        0x28: "☎✆✉✉",
        0x36: "⌛⌨",
        0x3F: "✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐⚑✈☼💧❄",
        0x6C: "●❍■□☐❑❒⬧⧫◆❖⬥☒",
        0x80: "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿",
        0x9E: "·•▪○○○◉◎○▪☐",
        0xAA: "✦★✶✴✹✵",
        0xD5: "⌫⌦⮘➢",
        0xDF: "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳",
        0xFB: "✗✓☒☑",
    },
    "wingdings 2": {0x4F: "✗✓☒☑☒☒", 0x95: "•••●○", 0xA3: "☐"},
    "wingdings 3": {},
    "webdings": {0x61: "✓", 0x63: "☐", 0x67: "■", 0x6E: "●", 0x72: "✗"},
    "zapf dingbats": {0x33: "✓✔✕✖✗✘", 0x48: "★", 0x6C: "●❍■❏❐❑❒▲▼◆❖"},
}
# Office moves these fonts' codes to a private range, but takes plain letters for them too.
_PRIVATE = 0xF000


def _table(runs: dict[int, str]) -> dict[int, str]:
    signs = dict.fromkeys(range(0x21, 0x100), UNKNOWN) | {0x20: " "}
    for start, run in runs.items():
        signs.update(enumerate(run, start))
    return signs | {_PRIVATE + code: sign for code, sign in signs.items()} | {0xA0: " "}


_TABLES = {font: _table(runs) for font, runs in _RUNS.items()}
# Pasted text can lose its font. Nearly always, these two were the bullets of a list.
_STRAYS = dict.fromkeys(range(_PRIVATE + 0x21, _PRIVATE + 0x100), UNKNOWN)
_STRAYS |= {_PRIVATE + 0x20: " ", _PRIVATE + 0xA7: "•", _PRIVATE + 0xB7: "•"}


def is_symbol_font(font: str) -> bool:
    return font.strip("'\" ").lower() in _TABLES


def in_font(text: str, font: str) -> str:
    """The characters that the reader sees."""
    if table := _TABLES.get(font.strip("'\" ").lower()):
        return text.translate(table)
    return text if text.isascii() else text.translate(_STRAYS)
