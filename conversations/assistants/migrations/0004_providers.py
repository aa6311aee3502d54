import uuid

import django.db.models.deletion
from django.apps.registry import Apps
from django.db import migrations, models


def complete(apps: Apps, schema_editor: object) -> None:
    providers = apps.get_model("assistants", "ModelProvider").objects
    providers.create(pk="00000000-0000-4000-8000-000000000003", name="Default", gets_memory=True)


class Migration(migrations.Migration):
    dependencies = [
        ("assistants", "0003_every_assistant_looks_again"),
        ("knowledge", "0011_sources"),
    ]

    operations = [
        migrations.CreateModel(
            name="ModelProvider",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=60, unique=True)),
                ("base_url", models.CharField(default="", max_length=500)),
                ("model", models.CharField(default="", max_length=200)),
                ("wrapped_key", models.BinaryField(default=b"")),
                ("context_tokens", models.IntegerField(null=True)),
                ("model_class", models.CharField(default="", max_length=10)),
                ("does_background", models.BooleanField(default=False)),
                ("gets_memory", models.BooleanField(default=False)),
                (
                    "kept_collections",
                    models.ManyToManyField(related_name="+", to="knowledge.collection"),
                ),
                (
                    "stand_in",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="assistants.modelprovider",
                    ),
                ),
            ],
            options={
                "ordering": ["base_url", "name"],
            },
        ),
        migrations.AddField(
            model_name="assistant",
            name="provider",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="assistants",
                to="assistants.modelprovider",
            ),
        ),
        migrations.RunPython(complete, migrations.RunPython.noop),
    ]
