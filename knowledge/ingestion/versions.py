"""Deletes a stored file for good, which in a versioned bucket means every version of it."""

from typing import Any

from django.conf import settings
from django.core.files.storage import default_storage


class VersionsLeft(Exception):
    """The bucket has taken the file out of sight, and will not give up what it keeps of it."""


def may_keep_versions_unseen() -> bool:
    return bool(settings.UPLOAD_STORAGE) and not _is_s3()


def delete_every_version(name: str) -> None:
    storage: Any = default_storage
    if _is_s3():
        _delete_from_s3(storage.bucket, storage._normalize_name(name))
    else:
        storage.delete(name)


def _is_s3() -> bool:
    return hasattr(getattr(default_storage, "bucket", None), "object_versions")


def _delete_from_s3(bucket: Any, key: str) -> None:
    refused = bucket.meta.client.exceptions.ClientError
    reply: dict[str, object] = {}
    try:
        reply = bucket.Object(key).delete()
    except refused as error:
        if error.response["ResponseMetadata"]["HTTPStatusCode"] != 404:
            raise
    try:
        versions = [each for each in bucket.object_versions.filter(Prefix=key) if each.key == key]
    except refused as error:
        # A bucket without versions needs neither this call nor the right to make it.
        if reply.get("DeleteMarker") or reply.get("VersionId"):
            raise VersionsLeft from error
        return
    try:
        for version in sorted(versions, key=lambda each: bool(each.is_latest)):
            version.delete()  # the marker goes last, so that nothing comes back into sight
    except refused as error:
        raise VersionsLeft from error
