from typing import Any

from django.db import migrations, models
from django.db.models import F


def describe_stored(apps: Any, schema_editor: object) -> None:
    documents = apps.get_model("knowledge", "Document").objects
    documents.update(short_name=F("filename"))
    # Behind any other status, the file is not one that was read.
    documents.filter(status="ready").update(original=F("file"), original_name=F("filename"))
    moves = apps.get_model("audit", "AuditEntry").objects.filter(action="document.moved")
    sources: dict[object, set[str]] = {}
    for document, details in moves.values_list("subject_id", "details"):
        sources.setdefault(document, set()).add(details["source"])
    for document, collections in sources.items():
        documents.filter(pk=document).update(moved_from=sorted(collections))


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0002_anchor_and_retired_keys"),
        ("knowledge", "0006_erased_revisions"),
    ]

    operations = [
        migrations.AddField("document", "short_name", models.CharField(max_length=500, default="")),
        migrations.AddField("document", "moved_from", models.JSONField(default=list)),
        migrations.AddField("document", "original", models.CharField(max_length=100, default="")),
        migrations.AddField(
            "document", "original_name", models.CharField(max_length=500, default="")
        ),
        migrations.AddField("document", "hides_content", models.BooleanField(null=True)),
        migrations.AddField(
            "document", "released_file", models.CharField(max_length=100, default="")
        ),
        migrations.AddField("loosefile", "document_id", models.UUIDField(null=True)),
        migrations.AddIndex("document", models.Index(fields=["filename"], name="by_filename")),
        migrations.AddIndex("document", models.Index(fields=["short_name"], name="by_short_name")),
        migrations.AddIndex("document", models.Index(fields=["original"], name="by_original")),
        migrations.RunPython(describe_stored),
    ]
