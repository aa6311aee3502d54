from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import OuterRef, Subquery

from ragchat.accounts.encryption import seal


def complete(apps: Apps, schema_editor: object) -> None:
    facts = apps.get_model("memory", "Fact").objects
    for pk, owner_id in list(facts.values_list("pk", "owner")):
        facts.filter(pk=pk).update(names=bytes(seal(owner_id, "")))
    entries = apps.get_model("audit", "AuditEntry").objects.filter(action="memory.corrected")
    at = entries.filter(subject_id=OuterRef("pk")).order_by("at").values("at")[:1]
    facts.filter(pk__in=entries.values("subject_id")).update(corrected_at=Subquery(at))
    links = apps.get_model("memory", "UsedMemory").objects
    links.filter(why__in=["core", "pinned"]).update(used=False)


class Migration(migrations.Migration):
    dependencies = [("memory", "0003_recipients"), ("audit", "0001_initial")]
    operations = [
        migrations.AddField("fact", "names", models.BinaryField(null=True)),
        migrations.AddField("fact", "corrected_at", models.DateTimeField(null=True)),
        migrations.AddField("memorystate", "to_forget", models.JSONField(default=list)),
        migrations.AddField("usedmemory", "used", models.BooleanField(default=True)),
        migrations.AddField("usedmemory", "spans", models.JSONField(default=list)),
        migrations.RunPython(complete),
    ]
