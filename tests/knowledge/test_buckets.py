import json

import pytest

from tests.knowledge.test_documents import NEW, OLD
from tests.support.bucket import Bucket
from tests.support.clients import expect
from tests.support.jobs import sweep


@pytest.fixture
def bucket(store, settings, monkeypatch):
    with Bucket(is_versioned=True) as bucket:
        for name, value in bucket.settings.items():
            monkeypatch.setenv(name, value)
        options = json.loads(bucket.settings["RAGCHAT_STORAGE_OPTIONS"]) | {"location": "chat"}
        backend = {"BACKEND": bucket.settings["RAGCHAT_STORAGE"], "OPTIONS": options}
        settings.STORAGES = settings.STORAGES | {"default": backend}
        yield bucket


def erase(staff, document):
    return expect(staff.delete(f"documents/{document['id']}/"))


def test_replacing_and_erasing_leave_no_version_and_no_marker(staff, bucket):
    staff.add("refunds.txt", OLD)
    assert list(bucket.versions.values()) == [OLD.encode()]
    document = staff.add("refunds.txt", NEW)
    assert list(bucket.versions.values()) == [NEW.encode()]
    assert staff.get(f"documents/{document['id']}/file/").text == NEW
    assert "files" not in erase(staff, document)["leftovers"]
    assert not bucket.versions


@pytest.mark.parametrize("refused", ["versions", "versionId"])
def test_the_receipt_counts_what_the_bucket_keeps_until_it_lets_go(
    staff, bucket, pass_time, refused
):
    bucket.refused_parameters.add(refused)
    staff.add("refunds.txt", OLD)
    receipt = erase(staff, staff.add("refunds.txt", NEW))
    assert {OLD.encode(), NEW.encode()} < set(bucket.versions.values())
    assert receipt["leftovers"]["files"] == 2 and "earlier versions" in receipt["note"]
    bucket.refused_parameters.clear()
    pass_time(hours=2)
    sweep()
    assert not bucket.versions


def test_a_bucket_without_versions_need_not_list_them(staff, bucket):
    bucket.is_versioned, bucket.refused_parameters = False, {"versions"}
    document = staff.add("refunds.txt", OLD)
    assert bucket.objects
    assert "files" not in erase(staff, document)["leftovers"] and not bucket.objects


def test_the_receipt_says_when_a_storage_cannot_be_asked_about_versions(staff, settings):
    assert "versions" not in erase(staff, staff.add("refunds.txt", OLD))["note"]
    settings.UPLOAD_STORAGE = "django.core.files.storage.InMemoryStorage"
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": settings.UPLOAD_STORAGE}}
    assert "keeps versions" in erase(staff, staff.add("refunds.txt", OLD))["note"]
