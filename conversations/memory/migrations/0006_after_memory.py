from django.apps.registry import Apps
from django.db import migrations, models


def complete(apps: Apps, schema_editor: object) -> None:
    """Every answer after one that was shown a memory is taken to have been shown that one."""
    turns = apps.get_model("conversations", "Turn").objects.filter(role="assistant")
    shown = apps.get_model("memory", "UsedMemory").objects.values("answer")
    drawing = turns.filter(models.Q(used_memory=True) | models.Q(pk__in=shown))
    summaries = apps.get_model("memory", "Summary").objects
    for pk, first in list(drawing.values_list("conversation").annotate(models.Min("number"))):
        turns.filter(conversation=pk, number__gte=first).update(after_memory=True)
        summaries.filter(pk=pk, last_turn__number__gte=first).update(after_memory=True)


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0018_after_memory"),
        ("memory", "0005_names_and_states"),
    ]

    operations = [
        migrations.AddField(
            model_name="summary",
            name="after_memory",
            field=models.BooleanField(default=False),
        ),
        migrations.RunPython(complete, migrations.RunPython.noop),
    ]
