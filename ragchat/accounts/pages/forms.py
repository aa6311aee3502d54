from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def render_form(
    request: HttpRequest, template: str, context: dict[str, object], retry_after: int
) -> HttpResponse:
    """With the status and the header of a refusal, after too many tries."""
    response = render(request, template, context, status=429 if retry_after else 200)
    if retry_after:
        response["Retry-After"] = retry_after
    return response
