"""Django's admin site, behind ragchat's own sign-in and roles."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any

from django.contrib.admin import AdminSite, ModelAdmin
from django.core.paginator import Page, Paginator
from django.db.models import Model
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import URLPattern, URLResolver, include, path, reverse
from django.views.generic import RedirectView

from conversations.operations import live
from ragchat.accounts.authentication import View, page_for
from ragchat.accounts.models import Role, User
from ragchat.base.errors import Refusal
from ragchat.base.paging import in_one_order


@dataclass(frozen=True)
class MenuItem:
    label: str
    icon: str  # from templates/parts/icons.html
    url_name: str


class Site(AdminSite):
    def __init__(self) -> None:
        super().__init__()
        self.disable_action("delete_selected")  # it would go round erasure
        self._menu: list[MenuItem] = []
        self._pages: list[URLPattern] = []

    def add_page(self, route: str, view: View, name: str, menu: str = "", icon: str = "") -> None:
        """The view is for admins only, and its address is reversed as `admin:NAME`."""
        self._pages.append(path(route, self.admin_view(view), name=name))
        if menu:
            self._menu.append(MenuItem(menu, icon, f"admin:{name}"))

    def add_model(
        self, model: type[Model], admin_class: "type[ModelAdmin[Any]]", menu: str, icon: str
    ) -> None:
        self.register(model, admin_class)
        prefix = f"{model._meta.app_label}_{model._meta.model_name}"
        self._menu.append(MenuItem(menu, icon, f"admin:{prefix}_changelist"))

    def get_urls(self) -> list[URLResolver | URLPattern]:
        """Without the stock sign-in and password forms, which are not throttled."""
        models = [
            path(f"{model._meta.app_label}/{model._meta.model_name}/", include(admin.urls))
            for model, admin in self._registry.items()
        ]
        to_index = RedirectView.as_view(pattern_name="admin:index")
        return [
            path("login/", self.admin_view(to_index), name="login"),
            path("jsi18n/", self.admin_view(self.i18n_javascript), name="jsi18n"),
            *self._pages,
            *models,
        ]

    def has_permission(self, request: HttpRequest) -> bool:
        return isinstance(request.user, User) and request.user.is_admin

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        @page_for(Role.ADMIN)
        @wraps(view)
        def explaining(request: HttpRequest, admin: User, **arguments: Any) -> Any:
            try:
                response = view(request, **arguments)
            except Refusal as refusal:
                context = {"title": "That did not work", "detail": refusal.detail}
                return page(request, "refusal", context, refusal.status)
            if request.method == "POST":
                live.refresh()  # the other processes follow within seconds
            return response

        return explaining

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        menu = {reverse(item.url_name): item for item in self._menu}
        here = max(filter(request.path.startswith, menu), key=len, default="")
        return {"menu": menu, "here": here}


site = Site()


def page(
    request: HttpRequest, name: str, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    """Renders templates/admin/NAME.html, whose heading is the context's `title`."""
    return render(
        request, f"admin/{name}.html", site.each_context(request) | context, status=status
    )


def paged(request: HttpRequest, name: str, rows: Any, size: int = 20) -> "Page[Any]":
    """The page that `?NAME=` asks for. templates/admin/parts/pages.html links to the others."""
    return Paginator(in_one_order(rows), size).get_page(request.GET.get(name))
