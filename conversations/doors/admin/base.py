"""What every ModelAdmin here starts from."""

from typing import Any

from django.contrib import admin
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet
from django.http import HttpRequest
from django.urls import URLPattern

from ragchat.accounts.posted_forms import CHANGED_MEANWHILE, is_stale
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_text


class BaseAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """Read-only, until `allows` names "add", "change" or "delete".

    Django's own log keeps `str(obj)` beyond an erasure, so nothing is written to it. Have
    `save_model` call the function that makes the change and its audit entry.
    """

    allows: tuple[str, ...] = ()
    heading = ""
    introduction = ""
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_module_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return "add" in self.allows and self.has_module_permission(request)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "change" in self.allows and self.has_module_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return "delete" in self.allows and self.has_module_permission(request)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Django would let an address filter by any column, a password's hash included."""
        names = (getattr(each, "parameter_name", each) for each in self.list_filter)
        is_offered = lookup.split("__")[0] in names and lookup.count("__") <= 1
        return is_offered and value == clean_text(value)

    def get_urls(self) -> list[URLPattern]:
        unwanted = ("history", *{"add", "delete"}.difference(self.allows))
        return [url for url in super().get_urls() if url.name and not url.name.endswith(unwanted)]

    def get_form(self, request: HttpRequest, obj: Any = None, *args: Any, **options: Any) -> Any:
        form: Any = super().get_form(request, obj, *args, **options)
        if obj is None or not is_stale(request, obj.pk):
            return form

        def clean(_: object) -> None:
            raise ValidationError(CHANGED_MEANWHILE)

        return type(form)(form.__name__, (form,), {"clean": clean})

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        context = {"title": self.heading, "introduction": self.introduction}
        return super().changelist_view(request, context | (extra_context or {}))

    def get_action_choices(self, request: HttpRequest, default_choices: Any = None) -> Any:
        return super().get_action_choices(request, default_choices or [("", "Choose…")])

    def response_action(self, request: HttpRequest, *arguments: Any, **options: Any) -> Any:
        try:
            return super().response_action(request, *arguments, **options)
        except ValidationError:
            raise Refusal("The selection holds something that is not an id.") from None

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        pass

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        pass

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        pass


class NamedFilter(admin.SimpleListFilter):
    """Offers a few named conditions: each value's label, and the rows that it keeps."""

    conditions: dict[str, tuple[str, Q]] = {}

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(value, label) for value, (label, _) in self.conditions.items()]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        _, condition = self.conditions.get(self.value() or "", ("", Q()))
        return queryset.filter(condition)
