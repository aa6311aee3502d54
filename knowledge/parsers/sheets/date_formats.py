"""Shows the day counts that spreadsheets store as dates and times."""

from datetime import datetime, timedelta

_LAST_DAY = 2_957_000  # Near the end of the year 9999.


def show_date(days: float, tokens: list[str], counts_from_1904: bool) -> str:
    """Dates in figures are written year first, since 01/02 means different days by country."""
    codes = [token.lower() for token in tokens]
    seconds = round(abs(days) * 86400)
    if any(code.startswith(("[h", "[m]", "[mm", "[s")) for code in codes):
        duration = f"{'-' if days < 0 else ''}{seconds // 3600}:{seconds // 60 % 60:02}"
        return f"{duration}:{seconds % 60:02}" if {"s", "ss", "[s]"} & {*codes} else duration
    if not 0 <= days < _LAST_DAY:
        return ""
    # Excel counts a 29 February 1900 that never was.
    epoch = datetime(1904, 1, 1) if counts_from_1904 else datetime(1899, 12, 30 + (days < 60))
    moment = epoch + timedelta(seconds=seconds)
    return " ".join(filter(None, (_date(moment, codes), _time(moment, codes))))


def _date(moment: datetime, codes: list[str]) -> str:
    letters = {code[0] for code in codes}
    weekday = f"{moment:%A} " if {"ddd", "dddd"} & {*codes} else ""
    has_day = bool({"d", "dd"} & {*codes})
    if any(code.startswith("mmm") for code in codes):
        day = f"{moment.day} " if has_day else ""
        return f"{weekday}{day}{moment:%B}" + (f" {moment.year}" if letters & {"d", "y"} else "")
    if has_day:
        return f"{weekday}{moment:%Y-%m-%d}"
    if "y" in letters:
        return f"{moment:%Y-%m}" if "m" in letters else str(moment.year)
    return weekday.strip()


def _time(moment: datetime, codes: list[str]) -> str:
    letters = {code[0] for code in codes}
    if "h" not in letters:
        return f"{moment:%M:%S}" if "s" in letters else ""
    rest = f"{moment:%M:%S}" if "s" in letters else f"{moment:%M}"
    if {"am/pm", "a/p"} & {*codes}:
        return f"{moment.hour % 12 or 12}:{rest} {'AM' if moment.hour < 12 else 'PM'}"
    return f"{moment:%H}:{rest}"
