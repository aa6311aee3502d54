"""Form fields that several pages share."""

import re
from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django import forms
from django.urls.converters import UUIDConverter

from ragchat.base.text import clean_text


class Words(forms.CharField):
    """Cleaned of what cannot be stored, and with a line break counted once."""

    def __init__(self, rows: int = 0, **options: Any) -> None:
        attributes = {"dir": "auto", "autocomplete": "off"}
        widget = (
            forms.Textarea(attributes | {"rows": rows}) if rows else forms.TextInput(attributes)
        )
        super().__init__(widget=widget, **options)

    def to_python(self, value: object) -> str:
        return clean_text(super().to_python(value) or "").replace("\r\n", "\n").strip()


class Day(forms.DateField):
    widget = forms.DateInput({"type": "date"}, "%Y-%m-%d")


class Named(forms.ModelChoiceField):  # type: ignore[type-arg]
    """A choice of rows, which have no `__str__`, since that could reach a log."""

    def __init__(self, rows: Any, by: str, **options: Any) -> None:
        super().__init__(rows, required=False, **options)
        self._by = by

    def label_from_instance(self, obj: object) -> str:
        return self._by.format(obj)


def ids_in(values: Iterable[str]) -> list[UUID]:
    """What is no id names nothing."""
    return [UUID(each) for each in values if re.fullmatch(UUIDConverter.regex, each)]
