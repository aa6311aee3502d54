from django.apps.registry import Apps
from django.db import migrations

WORDING = (
    "Memory keeps lasting things that you say about yourself, such as your role or preferences, "
    "and recalls your earlier chats. An admin can open them only by giving a reason, which you "
    "are shown. Turning memory off erases them."
)


def add_defaults(apps: Apps, schema_editor: object) -> None:
    apps.get_model("governance", "Wording").objects.create(text=WORDING)
    apps.get_model("governance", "Retention").objects.create(temporary_conversations=1, traces=30)
    apps.get_model("governance", "LedgerMark").objects.create()


class Migration(migrations.Migration):
    dependencies = [("governance", "0001_initial")]
    operations = [migrations.RunPython(add_defaults, migrations.RunPython.noop)]
