import uuid

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0010_upkeep_and_verified_answers"),
    ]

    operations = [
        migrations.AddField(
            model_name="document",
            name="address",
            field=models.TextField(default=""),
        ),
        migrations.AddField(
            model_name="document",
            name="removed",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="Feed",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("folder", "Folder"),
                            ("website", "Website"),
                            ("remote", "Remote"),
                        ],
                        max_length=10,
                    ),
                ),
                ("place", models.TextField()),
                ("options", models.JSONField(default=dict)),
                ("wrapped_config", models.BinaryField(default=b"")),
                ("reviewed", models.BooleanField(default=False)),
                ("every_minutes", models.IntegerField(default=0)),
                ("wanted", models.BooleanField(default=False)),
                ("requested_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("may_remove", models.BooleanField(default=False)),
                ("attempts", models.SmallIntegerField(default=0)),
                ("lease_until", models.DateTimeField(null=True)),
                ("synced_at", models.DateTimeField(null=True)),
                ("counts", models.JSONField(default=dict)),
                ("problem", models.TextField(default="")),
                (
                    "collection",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="feed",
                        to="knowledge.collection",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="FeedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=500)),
                ("stamp", models.CharField(default="", max_length=200)),
                ("sha256", models.CharField(default="", max_length=64)),
                ("later_digests", models.JSONField(default=list)),
                (
                    "change",
                    models.CharField(
                        choices=[
                            ("added", "Added"),
                            ("replaced", "Replaced"),
                            ("moved", "Moved"),
                            ("leaving", "Leaving"),
                            ("removed", "Removed"),
                        ],
                        default="",
                        max_length=10,
                    ),
                ),
                ("changed_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("problem", models.TextField(default="")),
                (
                    "document",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="knowledge.document",
                    ),
                ),
                (
                    "feed",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="knowledge.feed",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("feed", "name"), name="listed_once")
                ],
            },
        ),
    ]
