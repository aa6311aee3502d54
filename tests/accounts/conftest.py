import pytest
from django.test import Client


@pytest.fixture
def browse(store):
    """A browser inside this process, signed in as `user` if there is one."""

    def open_browser(user=None, **options):
        browser = Client(headers={"host": "localhost"}, **options)
        if user:
            browser.force_login(user)
        return browser

    return open_browser
