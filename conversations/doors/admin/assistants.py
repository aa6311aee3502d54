"""The admin's pages for assistants, MCP servers and their tools."""

from collections.abc import Callable
from typing import Any, TypeVar, cast
from urllib.parse import urlsplit

from asgiref.sync import async_to_sync
from django import forms
from django.contrib import admin, messages
from django.db.models import Model, QuerySet
from django.http import HttpRequest

from conversations.answering.tools.mcp_client import ToolFailed, list_tools
from conversations.assistants.models import Assistant, ModelProvider, Tool, ToolServer
from conversations.assistants.servers import mark_tools, store_tools, token_of, wrapped
from conversations.doors.admin.base import BaseAdmin
from conversations.operations.trial import fault_of_model
from knowledge.models import Collection
from ragchat.accounts.authentication import caller
from ragchat.audit.access import note
from ragchat.audit.log import record
from ragchat.base.text import clean_line
from ragchat.inference.providers import DEFAULT_PROVIDER_ID
from ragchat.inference.tool_calls import ToolSpec

T = TypeVar("T")

MOST_STARTERS = 6
MAX_INSTRUCTIONS_LENGTH = 8000
MOST_TOOLS = 30
_PLAIN_NAME = "Use only the letters a to z, digits, hyphens and underscores."
_MISSING = (
    "The server no longer offers tools that assistants have: {}. They are kept, and their calls "
    "fail until they are back. To drop them, take them from the assistants and save this again."
)


def _text_box(help_text: str, rows: int = 3) -> forms.CharField:
    widget = forms.Textarea({"rows": rows, "dir": "auto"})
    return forms.CharField(
        required=False, max_length=MAX_INSTRUCTIONS_LENGTH, widget=widget, help_text=help_text
    )


class Named(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, obj: Any) -> str:
        return str(obj.name)


class _AsksAServer(forms.ModelForm):  # type: ignore[type-arg]
    replies: dict[object, Any]  # of this request

    def ask_once(self, ask: Callable[..., T], *arguments: object) -> T:
        if arguments not in self.replies:
            self.replies[arguments] = ask(*arguments)
        return cast("T", self.replies[arguments])


class AssistantForm(_AsksAServer):
    instructions = _text_box("Added to ragchat’s own, which ask for cited answers.", 6)
    rewrite_prompt = _text_box("Replaces the instructions for turning a follow-up into a query.")
    starters = _text_box(f"Up to {MOST_STARTERS} questions for an empty chat, one a line.")
    collections = Named(
        Collection.objects.order_by("name"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="What it searches, and never more than the person may read.",
    )
    provider = forms.ModelChoiceField(
        ModelProvider.objects.exclude(pk=DEFAULT_PROVIDER_ID), required=False, empty_label="Default"
    )
    searches_all = forms.BooleanField(
        label="Search all collections instead",
        required=False,
        help_text="Without this, it searches only those chosen above, and nothing if none is.",
    )
    tools = forms.ModelMultipleChoiceField(
        Tool.objects.select_related("server"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="From the MCP servers. They need a model that calls tools.",
    )

    class Meta:
        labels = {
            "slug": "Name for programs",
            "general_knowledge": "May answer from general knowledge, labelled so",
        }
        error_messages = {
            "slug": {
                "invalid": _PLAIN_NAME,
                "unique": "Another assistant already has this name for programs.",
            }
        }
        help_texts = {
            "slug": "The model that an OpenAI client asks for.",
            "model": "Another model of that provider's, which saving tests. Empty for the usual.",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if not self.instance.is_narrowed:
            self.fields["collections"].help_text += " With none chosen, it searches all."

    def clean_model(self) -> str:
        name = clean_line(self.cleaned_data["model"])
        provider_id = getattr(self.cleaned_data.get("provider"), "pk", None)
        is_new = name and (name, provider_id) != (self.instance.model, self.instance.provider_id)
        if is_new and (fault := self.ask_once(fault_of_model, name, provider_id)):
            raise forms.ValidationError(f"This model failed its test. {fault}")
        return name

    def clean_searches_all(self) -> bool:
        if self.cleaned_data["searches_all"] and self.cleaned_data.get("collections"):
            raise forms.ValidationError("Choose collections or this, but not both.")
        return bool(self.cleaned_data["searches_all"])

    def clean_starters(self) -> str:
        lines = list(filter(None, map(clean_line, self.cleaned_data["starters"].splitlines())))
        if len(lines) > MOST_STARTERS or any(len(line) > 200 for line in lines):
            raise forms.ValidationError(f"Give up to {MOST_STARTERS}, of 200 characters each.")
        return "\n".join(lines)

    def clean_tools(self) -> Any:
        if len(self.cleaned_data["tools"]) > MOST_TOOLS:
            raise forms.ValidationError(f"Choose {MOST_TOOLS} at most: each takes up the prompt.")
        return self.cleaned_data["tools"]


class ServerForm(_AsksAServer):
    url = forms.CharField(
        label="Address",
        max_length=500,
        help_text="Of its Streamable HTTP endpoint. Saving connects, and reads its tools again.",
    )
    token = forms.RegexField(
        r"^[!-~]+$",
        label="Bearer token",
        required=False,
        max_length=4000,
        widget=forms.PasswordInput({"autocomplete": "off"}),
        help_text="Stored encrypted. Left empty, the old one is kept, unless the address changes.",
    )

    class Meta:
        error_messages = {"name": {"invalid": _PLAIN_NAME}}

    def clean(self) -> dict[str, Any]:
        data = self.cleaned_data
        if self.errors:
            return data
        if not data["url"].startswith(("http://", "https://")) or _has_password(data["url"]):
            raise forms.ValidationError("Give an http:// or https:// address, with no password.")
        if not data["token"] and "url" not in self.changed_data:
            data["token"] = token_of(self.instance)
        self.offered = self.ask_once(_tools_at, data["url"], data["token"])
        if isinstance(self.offered, ToolFailed):
            raise forms.ValidationError(str(self.offered))
        return data


def _tools_at(url: str, token: str) -> list[ToolSpec] | ToolFailed:
    try:
        return async_to_sync(list_tools)(url, token)
    except ToolFailed as failure:
        return failure


def _has_password(url: str) -> bool:
    try:
        return urlsplit(url).password is not None
    except ValueError:
        return True


class _Audited(BaseAdmin):
    def changeform_view(
        self, request: Any, object_id: str | None = None, *args: Any, **options: Any
    ) -> Any:
        """Django checks a form inside a transaction, so any server is asked before that."""
        request.replies = {}
        if request.method == "POST":
            row = self.get_object(request, object_id) if object_id else None
            self.get_form(request, row)(request.POST, instance=row).is_valid()
        return super().changeform_view(request, object_id, *args, **options)

    def get_form(self, request: Any, *args: Any, **options: Any) -> Any:
        form: Any = super().get_form(request, *args, **options)  # a new class each time
        form.replies = request.replies
        return form

    def save_model(self, request: HttpRequest, obj: Model, form: Any, change: bool) -> None:
        obj.save()
        record(f"{obj._meta.model_name}.saved", caller(request).pk, obj.pk)

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        note(self.model, form.instance.pk)

    def delete_model(self, request: HttpRequest, obj: Model) -> None:
        subject = obj.pk
        obj.delete()
        record(f"{obj._meta.model_name}.deleted", caller(request).pk, subject)
        note(self.model, subject)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would load, and list, every conversation that has used it."""
        return [str(each) for each in objs], {}, set(), []


class AssistantAdmin(_Audited):
    heading = "Assistants"
    introduction = "People choose among these in the chat. All share their history and memory."
    allows = ("add", "change", "delete")
    form = AssistantForm
    list_display = ["name", "name_for_programs", "description", "searches"]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [
            *("name", "slug", "description", "instructions", "starters", "collections"),
            *(["searches_all"] if obj and obj.is_narrowed else []),
            *("general_knowledge", "tools", "provider", "model", "rewrite_prompt"),
        ]

    def name_for_programs(self, assistant: Assistant) -> str:
        return assistant.slug

    def searches(self, assistant: Assistant) -> str:
        names = assistant.collections.order_by("name").values_list("name", flat=True)
        return (", ".join(names) or "Nothing") if assistant.is_narrowed else "All collections"

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["slug"] if obj and obj.is_default else []

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return super().has_delete_permission(request) and not (obj and obj.is_default)

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        stays_narrowed = obj.is_narrowed and not form.cleaned_data["searches_all"]
        obj.is_narrowed = stays_narrowed or bool(form.cleaned_data["collections"])
        obj.has_tools = bool(form.cleaned_data["tools"])
        super().save_model(request, obj, form, change)


class ServerAdmin(_Audited):
    heading = "MCP servers"
    introduction = "Their tools can be given to assistants. A tool is sent only its arguments."
    allows = ("add", "change", "delete")
    form = ServerForm
    fields = ["name", "url", "token"]
    list_display = ["name", "address", "tool_count"]
    ordering = ["name"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        obj.wrapped_token = wrapped(form.cleaned_data["token"])
        obj.save()
        if missing := store_tools(obj, form.offered, has_moved="url" in form.changed_data):
            messages.warning(request, _MISSING.format(", ".join(tool.name for tool in missing)))
        super().save_model(request, obj, form, change)
        note(Tool, *obj.tools.values_list("pk", flat=True))

    def address(self, server: ToolServer) -> str:
        return server.url

    @admin.display(description="Tools")
    def tool_count(self, server: ToolServer) -> int:
        return server.tools.count()


class ToolAdmin(BaseAdmin):
    heading = "Tools"
    introduction = (
        "A tool waits for the person to approve its arguments, unless it is marked safe. Mark only "
        "those that change nothing, on servers that may see what people ask. Once an assistant has "
        "one, each person’s memory pauses until they agree to its server."
    )
    allows = ("change",)
    list_display = ["name", "server", "description", "runs"]
    list_display_links = None
    actions = ["mark_safe", "require_approval"]
    fields = ("name", "description")
    readonly_fields = ("name", "description")

    def runs(self, tool: Tool) -> str:
        return "at once" if tool.safe else "after approval"

    @admin.action(description="Mark as safe")
    def mark_safe(self, request: HttpRequest, tools: QuerySet[Tool]) -> None:
        mark_tools(tools, True, caller(request))

    @admin.action(description="Require approval")
    def require_approval(self, request: HttpRequest, tools: QuerySet[Tool]) -> None:
        mark_tools(tools, False, caller(request))
