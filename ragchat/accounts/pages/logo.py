from django.http import Http404, HttpRequest, HttpResponse

from ragchat.accounts.models import Organisation


def logo(request: HttpRequest) -> HttpResponse:
    png = Organisation.objects.values_list("logo", flat=True).first()
    if not png:
        raise Http404
    return HttpResponse(bytes(png), content_type="image/png")
