from django.db import migrations

from conversations.history.unlinked_answers import add_bases, mark_replaced


class Migration(migrations.Migration):
    dependencies = [
        ("assistants", "0002_default_assistant"),
        ("conversations", "0009_bases"),
        ("memory", "0002_summary_grounds"),
    ]

    operations = [migrations.RunPython(mark_replaced), migrations.RunPython(add_bases)]
