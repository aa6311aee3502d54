from ipaddress import ip_network

import pytest

from tests.support.sources import FILES, write


@pytest.fixture
def share(store, tmp_path, settings, monkeypatch):
    settings.SOURCE_ROOTS, settings.CRAWL_NETWORKS = [tmp_path], [ip_network("127.0.0.1")]
    monkeypatch.setattr("knowledge.sources.websites.PAUSE_SECONDS", 0)
    return write(tmp_path / "share", FILES)


@pytest.fixture
def add(admin):
    from knowledge.sources.feeds import add_feed
    from tests.sources.feeding import sync

    def add(kind, place, **more):
        limits = {"pages": 50, "depth": 5} if kind == "website" else {}
        return sync(add_feed(admin, kind, "Share", str(place), 60, **limits | more))

    return add


@pytest.fixture
def feed(share, add, admin):
    from knowledge.sources.feeds import choose_readers

    feed = add("folder", share)
    choose_readers(feed, None, admin)
    return feed
