import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assistants", "0001_initial"),
        ("conversations", "0005_counted_traces"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="assistant",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="assistants.assistant",
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="assistant",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="assistants.assistant",
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="general_knowledge",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="turn",
            name="has_steps",
            field=models.BooleanField(default=False),
        ),
    ]
