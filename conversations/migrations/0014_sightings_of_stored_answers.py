from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Max, Min
from django.db.models.functions import TruncDate


def note_sightings(apps: Apps, schema_editor: object) -> None:
    sighting = apps.get_model("knowledge", "Sighting")
    day = TruncDate("answer__created_at")
    sources = apps.get_model("conversations", "Source").objects.exclude(document=None).order_by()
    rows = sources.values("document_id", "owner_id").annotate(first_on=Min(day), last_on=Max(day))
    sighting.objects.bulk_create(
        (sighting(how="answer", **row) for row in rows), batch_size=500, ignore_conflicts=True
    )


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0013_reports_and_checks"),
        ("knowledge", "0010_upkeep_and_verified_answers"),
    ]
    operations = [migrations.RunPython(note_sightings, migrations.RunPython.noop)]
