from typing import Any

from django.db import migrations, models

from knowledge.ingestion.describing import date_of, language_of


def describe(apps: Any, schema_editor: Any) -> None:
    editions = apps.get_model("knowledge.Edition").objects.filter(live=True)
    for edition in editions.select_related("document").iterator():
        texts = list(edition.passages.order_by("position").values_list("text", flat=True)[:20])
        edition.language = language_of(texts)
        edition.dated = date_of(edition.document.filename, edition.title, texts)
        edition.length = edition.passages.count()
        edition.save(update_fields=["language", "dated", "length"])


class Migration(migrations.Migration):
    dependencies = [("knowledge", "0007_originals_and_names")]

    operations = [
        migrations.AddField("edition", "language", models.CharField(default="", max_length=10)),
        migrations.AddField("edition", "dated", models.CharField(default="", max_length=10)),
        migrations.AddField("edition", "length", models.IntegerField(default=0)),
        migrations.RunPython(describe, migrations.RunPython.noop),
    ]
