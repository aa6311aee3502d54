"""This app's pages in the admin, in the order of its menu."""

from conversations.governance.admin.site import Site
from conversations.operations.admin import chat_model, comments, dashboard, experiments


def add_pages(site: Site) -> None:
    site.add_page("dashboard/", dashboard.dashboard, "dashboard", "Dashboard", "pulse")
    site.add_page("dashboard/comments/", comments.everybodys, "comments")
    site.add_page("dashboard/comments/<uuid:user_id>/", comments.one_persons, "own-comments")

    site.add_page("model/", chat_model.chat_model, "chat-model", "Chat model", "plug")
    site.add_page("model/test/", chat_model.test, "test-model")
    site.add_page("model/disconnect/", chat_model.disconnect, "disconnect-model")

    site.add_page("tests/", experiments.tests, "experiments", "A/B test", "fork")
    site.add_page("tests/stop/", experiments.stop, "stop-experiment")
