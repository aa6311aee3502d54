"""How Word writes the number of a clause or a list item, in each style of numbering."""

_ALPHABETS = {
    "Letter": "abcdefghijklmnopqrstuvwxyz",
    "russian": "абвгдежзиклмнопрстуфхцчшщыэюя",
    "arabicAlpha": "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "arabicAbjad": "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
    "hebrew2": "אבגדהוזחטיכלמנסעפצקרשת",
    "ganada": "가나다라마바사아자차카타파하",
    "chosung": "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
    "aiueo": (
        "アイウエオカキクケコサシスセソタチツテトナニヌネノ"
        "ハヒフヘホマミムメモヤユヨラリルレロワヲン"
    ),
    "iroha": (
        "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノ"
        "オクヤマケフコエテアサキユメミシヱヒモセス"
    ),
}
# Past their ends these go on in figures.
_SERIES = {
    "ideographTraditional": "甲乙丙丁戊己庚辛壬癸",
    "ideographZodiac": "子丑寅卯辰巳午未申酉戌亥",
    "decimalEnclosedCircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "hebrew1": "אבגדהוזחטי",
}
_DIGITS = {
    "decimalFullWidth": "０１２３４５６７８９",
    "ideographDigital": "〇一二三四五六七八九",
    "thaiNumbers": "๐๑๒๓๔๕๖๗๘๙",
    "hindiNumbers": "०१२३४५६७८९",
}
_COUNTING = ("chineseCounting", "taiwaneseCounting", "japaneseCounting")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}


def spell(number: int, style: str) -> str:
    """Styles that are not known here, such as words, are written in figures."""
    if style == "none":
        return ""
    text = _spell(number, style) if 0 < number < 1000 else str(number)
    return text.upper() if "upper" in style.lower() else text


def _spell(number: int, style: str) -> str:
    if letters := _named(_ALPHABETS, style):
        rounds, place = divmod(number - 1, len(letters))
        return letters[place] * (rounds + 1)
    if sign := _named(_SERIES, style)[number - 1 : number]:
        return sign
    if digits := _named(_DIGITS, style):
        return "".join(digits[int(digit)] for digit in str(number))
    if style.startswith(_COUNTING):
        return _counted(number, is_japanese=style.startswith("japanese"))
    if style.endswith("Roman"):
        text = ""
        for letters, value in _ROMAN.items():
            times, number = divmod(number, value)
            text += letters * times
        return text
    return str(number).zfill(2 if style == "decimalZero" else 1)


def _named(styles: dict[str, str], style: str) -> str:
    return next((signs for name, signs in styles.items() if name in style), "")


def _counted(number: int, is_japanese: bool) -> str:
    places = zip(f"{number:03}", ("百", "十", ""), strict=True)
    text = "".join(
        "零" if digit == "0" else " 一二三四五六七八九"[int(digit)] + unit for digit, unit in places
    ).strip("零")
    if is_japanese:
        return text.replace("零", "").replace("一百", "百").replace("一十", "十")
    return text.removeprefix("一") if 10 <= number < 20 else text
