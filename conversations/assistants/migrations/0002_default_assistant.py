from django.apps.registry import Apps
from django.db import migrations


def add_default(apps: Apps, schema_editor: object) -> None:
    apps.get_model("assistants", "Assistant").objects.create(
        id="00000000-0000-4000-8000-000000000002",
        name="ragchat",
        slug="ragchat",
        description="Answers from your organisation’s documents",
    )


class Migration(migrations.Migration):
    dependencies = [("assistants", "0001_initial")]
    operations = [migrations.RunPython(add_default, migrations.RunPython.noop)]
