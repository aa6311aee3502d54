"""The files that rows refer to. Each has a random name, and is never changed once it is stored."""

from knowledge.models import Document


def uploads_in_use() -> set[str]:
    """A new model that keeps files in the uploads folder adds its names here."""
    return set(Document.objects.values_list("file", flat=True))
