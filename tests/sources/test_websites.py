import gzip
from ipaddress import ip_network

import pytest

from knowledge.models import Document
from knowledge.sources import feeds
from knowledge.sources.fetching import may_reach
from ragchat.base.errors import Forbidden, Refusal
from tests.sources.feeding import document, names, problems, sync
from tests.support.sources import website, write


def page(text, *links):
    return f"<html><body><p>{text}</p>" + "".join(f"<a href='{to}'>more</a>" for to in links)


@pytest.fixture
def site(share):
    pages = {
        "help/index.html": page("Help.", "a.html#top", "../prices.txt", "%2e%2e/hr/leave.txt"),
        "help/a.html": page("Parcels take two days.", "b.html", "logo.png", "mailto:a@example.org"),
        "help/b.html": page("Returns are free.", "c.txt", "/help/"),
        "help/c.txt": "Gift cards last a year.",
    }
    with website(write(share, pages)) as server:
        yield server


def paths():
    return [name.removeprefix("127.0.0.1/") for name in names()]


def test_it_keeps_within_the_path_and_a_citation_links_back(site, add, staff):
    add("website", f"{site.url}/help/")
    assert paths() == ["help/a.html", "help/b.html", "help/c.txt", "help/index.html"]
    assert site.asked == ["/robots.txt", "/help/", "/help/a.html", "/help/b.html", "/help/c.txt"]
    answer = staff.ask(staff.start(), "How long do parcels take?")
    assert f"{site.url}/help/a.html" in str(answer)


def test_depth_is_kept_and_a_crawl_cut_short_removes_nothing(site, add, admin):
    feed = add("website", f"{site.url}/help/", depth=2)
    assert len(paths()) == 3
    feeds.change_feed(feed, admin, 0, pages=2, depth=5)
    assert "limit of pages" in sync(feed).problem
    assert len(paths()) == 3


def test_robots_txt_and_noindex_are_obeyed(site, share, add):
    hidden = "<META NAME=ROBOTS CONTENT=NOINDEX>" + page("Draft.", "b.html")
    write(share, {"robots.txt": "User-agent: *\nDisallow: /help/b*", "help/a.html": hidden})
    feed = add("website", f"{site.url}/help/")
    assert paths() == ["help/index.html"]
    assert "/help/b.html" not in site.asked
    assert "robots.txt" in problems(feed)[f"{site.url}/help/b.html"]


def test_sitemaps_name_the_pages_and_a_missing_one_removes_nothing(site, share, add):
    def sitemap(tag, *paths):
        return f"<{tag}>" + "".join(f"<loc>{site.url}/{path}</loc>" for path in paths)

    index = sitemap("sitemapindex", "help/1.xml", "help/2.xml.gz")
    write(share, {"help/map.xml": index, "help/1.xml": sitemap("urlset", "help/a.html", "x")})
    (share / "help/2.xml.gz").write_bytes(gzip.compress(sitemap("urlset", "help/c.txt").encode()))
    feed = add("website", f"{site.url}/help/map.xml")
    assert paths() == ["help/a.html", "help/c.txt"]
    site.answers["/help/1.xml"] = (404,)
    assert "nothing was removed" in sync(feed).problem
    write(share, {"help/map.xml": sitemap("urlset", "prices.txt")})
    assert "names nothing on this host under /help" in sync(feed).problem
    assert len(paths()) == 2


def test_a_version_is_a_folder_and_a_page_with_two_addresses_is_one(site, share, add):
    new = page("New.", "../1.0/", "./?utm_source=menu", "index.html")
    write(share, {"2.1/index.html": new, "1.0/index.html": page("Old.")})
    add("website", f"{site.url}/2.1")
    assert paths() == ["2.1/index.html"]


@pytest.mark.parametrize("answer", [(403,), (302, "/sign-in")])
def test_a_link_that_was_always_closed_holds_nothing_up(site, share, add, answer):
    write(share, {"help/index.html": page("Help.", "a.html", "account")})
    site.answers["/help/account"] = answer
    feed = add("website", f"{site.url}/help/")
    (share / "help/c.txt").unlink()
    assert sync(feed).counts["removed"] == 1


def test_one_folders_index_is_not_taken_for_anothers(site, share, add, staff):
    write(share, {"w/index.html": page("Home.", "old/"), "w/old/index.html": page("Old.")})
    feed = add("website", f"{site.url}/w/")
    assert staff.delete(f"documents/{document('old/index.html').pk}/").is_success
    write(share, {"w/index.html": page("Home.", "jobs/"), "w/jobs/index.html": page("Jobs.")})
    assert sync(feed).counts["added"] == 1


@pytest.mark.parametrize("path", ["/robots.txt", "/help/", "/help/b.html"])
@pytest.mark.parametrize("answer", [(503,), (429,), (302, "/sign-in")])
def test_a_failing_server_removes_nothing(site, add, path, answer):
    feed = add("website", f"{site.url}/help/")
    site.answers |= {path: answer, "/sign-in": (503,)}
    assert "othing was removed" in sync(feed).problem
    assert len(paths()) == 4


def test_a_page_that_is_gone_is_removed_and_one_that_moved_is_followed(site, share, add):
    feed = add("website", f"{site.url}/help/")
    before = Document.objects.get(filename__endswith="b.html").pk
    (share / "help/c.txt").unlink()
    (share / "help/b.html").rename(share / "help/returns.html")
    site.answers["/help/b.html"] = (301, "returns.html")
    sync(feed)
    assert paths() == ["help/a.html", "help/index.html", "help/returns.html"]
    assert Document.objects.get(pk=before).address == f"{site.url}/help/returns.html"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"])
def test_a_private_address_is_refused_by_default(site, add, settings, host):
    settings.CRAWL_NETWORKS = []
    assert "RAGCHAT_CRAWL_NETWORKS" in add("website", f"http://{host}:{site.server_port}/").problem
    assert not site.asked


@pytest.mark.parametrize("path", ["/robots.txt", "/help/", "/help/a.html"])
def test_no_redirect_reaches_an_address_that_is_not_allowed(site, share, add, path):
    with website(share, "127.0.0.2") as other:
        site.answers[path] = (302, f"{other.url}/help/a.html")
        feed = add("website", f"{site.url}/help/")
        assert feed.problem or "redirects to outside" in str(problems(feed))
        assert not other.asked


def test_which_addresses_count_as_private(settings):
    settings.CRAWL_NETWORKS = [ip_network("10.1.0.0/16")]
    private = [
        "10.2.0.1",
        "192.168.1.1",
        "100.64.0.1",
        "::1",
        "fd00::1",
        "64:ff9b::a02:1",
        "ff02::1",
    ]
    assert not list(filter(may_reach, private))
    assert may_reach("10.1.2.3")


def test_only_an_admin_chooses_a_host_and_it_must_be_a_web_address(site, add, staff):
    with pytest.raises(Forbidden):
        feeds.add_feed(staff.user, "website", "Site", site.url, 0, pages=5, depth=1)
    for place in ("help.html", "javascript:alert(1)", site.url.replace("//", "//me:secret@")):
        with pytest.raises(Refusal, match="https://"):
            add("website", place)
