"""The page on which the English or the multilingual embedder is chosen."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from conversations.doors.admin.site import page
from knowledge.ingestion.embedder_choice import choose_embedder, current_choice
from knowledge.library.documents import overall_progress
from ragchat.accounts.authentication import caller
from ragchat.base.errors import Conflict, Refusal
from ragchat.inference.configured import (
    ENGLISH,
    MULTILINGUAL,
    embedder_name,
    environment_names_embedder,
)

_ENVIRONMENT_WINS = (
    "The environment names an embedder, and it wins. To choose one here, unset RAGCHAT_EMBEDDER "
    "and RAGCHAT_EMBEDDER_BASE_URL, and restart."
)
_OPTIONS = {
    ENGLISH: {
        "label": "English",
        "finds": "Finds English passages by their meaning. In other languages, a question has "
        "to share words with its answer.",
        "costs": "A download of 90 MB, once.",
    },
    MULTILINGUAL: {
        "label": "Multilingual",
        "finds": "Finds passages by their meaning in about 50 languages, even when the question "
        "is in one and the document in another.",
        "costs": "A download of 480 MB, once, and 600 MB of disk. It indexes at about half the "
        "speed. Each process needs about 400 MB more memory, and 1 GB more to prepare it.",
    },
}


def choose(request: HttpRequest) -> HttpResponse:
    is_fixed = environment_names_embedder()
    if request.method == "POST":
        if is_fixed:
            raise Conflict(_ENVIRONMENT_WINS)
        if (name := request.POST.get("model", "")) not in _OPTIONS:
            raise Refusal("Choose the English or the multilingual embedder.")
        choose_embedder(caller(request), name)
        return redirect("admin:embedder")
    choice, in_use = current_choice(), embedder_name()
    target = in_use if is_fixed else choice.wanted or choice.name
    progress = overall_progress(caller(request))["reembedding"]
    context = {
        "title": "Search languages",
        "environment": _ENVIRONMENT_WINS if is_fixed else "",
        "options": _OPTIONS,
        "in_use": in_use,
        "target": target,
        "error": choice.error,
        "progress": progress,
    }
    response = page(request, "embedder", context)
    if target != in_use:
        response["Refresh"] = "3"
    return response
