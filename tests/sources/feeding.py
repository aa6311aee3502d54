from knowledge.models import Document
from knowledge.sources.feeds import request_sync
from tests.support import jobs


def sync(feed):
    request_sync(feed)
    jobs.drain()
    feed.refresh_from_db()
    return feed


def names():
    return sorted(Document.objects.filter(removed=False).values_list("filename", flat=True))


def problems(feed):
    return dict(feed.files.exclude(problem="").values_list("name", "problem"))


def found(client, words):
    return " ".join(each["text"] for each in client.search(words))


def document(ending):
    return Document.objects.get(filename__endswith=ending)
