from django.apps.registry import Apps
from django.db import migrations, models

from ragchat.accounts.encryption import seal


def complete(apps: Apps, schema_editor: object) -> None:
    projects = apps.get_model("conversations", "Project").objects
    for pk, owner_id in list(projects.values_list("pk", "owner")):
        projects.filter(pk=pk).update(instructions=bytes(seal(owner_id, "")))


class Migration(migrations.Migration):
    dependencies = [("conversations", "0015_limited_conversations")]
    operations = [
        migrations.AddField("project", "instructions", models.BinaryField(null=True)),
        migrations.RunPython(complete, migrations.RunPython.noop),
    ]
