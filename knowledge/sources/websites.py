"""Crawls a website or a sitemap: within its path, a page at a time, and as robots.txt allows."""

import hashlib
import html
import mimetypes
import posixpath
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

import httpx2
from protego import Protego
from selectolax.lexbor import LexborHTMLParser

from knowledge.parsers import EXTENSIONS, MAX_FILE_BYTES
from knowledge.sources.fetching import AGENT, fetch, new_client
from knowledge.sources.listing import Entry, Listing, Unreachable, open_bytes
from ragchat.base.jobs import Abandoned, stopping

MOST_PAGES, MOST_DEPTH = 10_000, 20
PAUSE_SECONDS, _LONGEST_PAUSE = 0.25, 60
_MOST_REDIRECTS = 5
_MOST_BYTES = 5 * 2**30
_LONGEST_ADDRESS = 2000
_NOT_TO_READ = re.compile(r"(?:image|audio|video|font)/|.*(?:css|javascript)$")
_SITEMAP = re.compile(rb"<(?:urlset|sitemapindex)\b")
_GONE = (404, 410)


class _Closed(Unreachable):
    """Not for the crawler, as a sign-in page is. It is an outage only if it was open before."""


def web_address(text: str, base: httpx2.URL | None = None) -> httpx2.URL | None:
    with suppress(httpx2.InvalidURL, ValueError):
        url = (base.join(text.strip()) if base else httpx2.URL(text)).copy_with(fragment=None)
        if url.scheme in ("http", "https") and url.host and not url.userinfo:
            return url if len(str(url)) <= _LONGEST_ADDRESS else None
    return None


@contextmanager
def crawled(place: str, known: Iterable[str], pages: int, depth: int) -> Iterator[Listing]:
    """`known` are the addresses of its documents."""
    with TemporaryDirectory(prefix="ragchat-crawl-") as scratch, new_client() as client:
        yield _Crawl(client, httpx2.URL(place), Path(scratch), depth).listing(pages, known)


class _Crawl:
    def __init__(self, client: httpx2.Client, start: httpx2.URL, scratch: Path, depth: int) -> None:
        self._client, self._start, self._scratch, self._depth = client, start, scratch, depth
        path = PurePosixPath(start.path)
        self._within = path.parent if re.search(r"\.[A-Za-z]{2,5}$", start.path) else path
        self._listing, self._bytes, self._stamps = Listing(), 0, set[str]()
        self._due, self._seen = deque([(start, 0)]), {start}
        self._rules, self._sitemaps = self._robots(), set[httpx2.URL]()

    def listing(self, pages: int, known: Iterable[str]) -> Listing:
        known = {address.rstrip("/") for address in known}
        for number in range(pages):
            if not self._due or self._bytes > _MOST_BYTES:
                break
            url, depth = self._due.popleft()
            try:
                self._visit(url, depth, self._scratch / str(number))
            except Unreachable as cause:
                if url == self._start:
                    raise
                is_needed = str(url).rstrip("/") in known or url in self._sitemaps
                if isinstance(cause, _Closed) and not is_needed:
                    self._listing.skipped[str(url)] = str(cause)
                else:
                    self._listing.problems[str(url)] = str(cause)
                    self._listing.incomplete = "Some pages could not be read."
        if self._due:
            self._listing.incomplete = "The crawl stopped at its limit of pages, or of 5 GB."
        return self._listing

    def _robots(self) -> Protego:
        body, url = BytesIO(), self._start.join("/robots.txt")
        for _ in range(_MOST_REDIRECTS):
            response = fetch(self._client, url, body)
            if not (response.has_redirect_location and (then := _redirect(response, url))):
                break
            url = then
        if response.is_server_error or response.status_code == 429:
            raise Unreachable(f"The server answered {response.status_code} for robots.txt.")
        return Protego.parse(body.getvalue()[: 2**19].decode("utf-8-sig", "replace"))

    def _visit(self, url: httpx2.URL, depth: int, file: Path) -> None:
        asked = url
        for _ in range(_MOST_REDIRECTS):
            if not self._rules.can_fetch(str(url), AGENT):
                return self._pass_over(asked, "robots.txt does not allow it.")
            if stopping.wait(min(self._rules.crawl_delay(AGENT) or PAUSE_SECONDS, _LONGEST_PAUSE)):
                raise Abandoned
            with file.open("wb") as into:
                response = fetch(self._client, url, into)
            if response.is_success:
                return self._take(url, depth, file, response.headers.get("Content-Type", ""))
            if response.status_code in _GONE and url not in self._sitemaps:
                return self._pass_over(asked, "There is no such page.")
            if not response.has_redirect_location:
                is_closed = response.is_client_error and response.status_code not in (408, 429)
                kind = _Closed if is_closed else Unreachable
                raise kind(f"The server answered {response.status_code}.")
            if not ((then := _redirect(response, url)) and self._is_within(then)):
                raise _Closed("It redirects to outside this source's address.")
            if then in self._seen and then != asked:
                return None
            self._seen.add(url := then)
        raise _Closed("It redirects too often.")

    def _pass_over(self, url: httpx2.URL, why: str) -> None:
        if url == self._start:
            raise Unreachable(why)
        self._listing.skipped[str(url)] = why

    def _take(self, url: httpx2.URL, depth: int, file: Path, content_type: str) -> None:
        body, kind = file.read_bytes(), content_type.partition(";")[0].strip().lower()
        self._bytes += len(body)
        if url.path.endswith(".xml.gz"):
            with suppress(zlib.error):  # the client may have unpacked it already
                body = zlib.decompressobj(wbits=31).decompress(body, MAX_FILE_BYTES)
        if _SITEMAP.search(body[:1000]):
            return self._follow_sitemap(url, body.decode("utf-8", "replace"))
        if "html" in kind:
            page = LexborHTMLParser(body.decode("utf-8", "replace"))
            told = " ".join(
                m.attributes.get("content") or "" for m in page.css("meta[name=robots i]")
            )
            base = page.css_first("base[href]")
            origin = web_address(base.attributes["href"] or "", url) if base else url
            if depth < self._depth and "nofollow" not in told.lower():
                links = (link.attributes["href"] or "" for link in page.css("a[href]"))
                self._queue(_addresses(links, origin or url), depth + 1)
            if "noindex" in told.lower():
                self._listing.skipped[str(url)] = "The page asks not to be indexed."
                return None
        stamp, opener = hashlib.sha256(body).hexdigest(), partial(open_bytes, file)
        if stamp not in self._stamps:  # one page often has several addresses
            self._stamps.add(stamp)
            entry = Entry(_name_of(url, kind), stamp, len(body), opener, str(url))
            self._listing.entries.append(entry)
        return None

    def _follow_sitemap(self, url: httpx2.URL, text: str) -> None:
        named = re.findall(r"<loc>(?:<!\[CDATA\[)?([^<\]]+)", text)
        addresses = _addresses(map(html.unescape, named), url)
        if "<sitemapindex" in text:
            self._sitemaps.update(addresses)
        if not any(map(self._is_within, addresses)):
            self._pass_over(url, f"The sitemap names nothing on this host under {self._within}.")
        self._queue(addresses, self._depth)

    def _queue(self, addresses: list[httpx2.URL], depth: int) -> None:
        for url in addresses:
            is_media = _NOT_TO_READ.match(mimetypes.guess_type(url.path)[0] or "")
            is_new = url not in self._seen and len(self._due) <= MOST_PAGES
            if is_new and self._is_within(url) and not is_media:
                self._seen.add(url)
                self._due.append((url, depth))

    def _is_within(self, url: httpx2.URL) -> bool:
        path = PurePosixPath(posixpath.normpath(url.path or "/"))
        return url.netloc == self._start.netloc and path.is_relative_to(self._within)


def _addresses(links: Iterable[str], base: httpx2.URL) -> list[httpx2.URL]:
    return list(filter(None, (web_address(link, base) for link in links)))


def _redirect(response: httpx2.Response, url: httpx2.URL) -> httpx2.URL | None:
    return web_address(response.headers["Location"], url)


def _name_of(url: httpx2.URL, kind: str) -> str:
    """It ends as its type does, since that picks the parser."""
    path = f"{url.path}index" if url.path.endswith("/") else url.path
    own = PurePosixPath(path).suffix.lower()
    ending = own if own in EXTENSIONS and "html" not in kind else mimetypes.guess_extension(kind)
    query = f"?{url.query.decode()}" if url.query else ""
    return f"{url.host}{path.removesuffix(ending or '')}{query}{ending or ''}"
