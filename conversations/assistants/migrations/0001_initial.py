import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import ragchat.accounts.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("conversations", "0004_forgotten_spans"),
        ("knowledge", "0003_access_and_tags"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Tool",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=128)),
                ("description", models.TextField(default="")),
                ("parameters", models.JSONField(default=dict)),
                ("safe", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["server__name", "name"],
            },
        ),
        migrations.CreateModel(
            name="ToolServer",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.SlugField(max_length=20, unique=True)),
                ("url", models.CharField(max_length=500)),
                ("wrapped_token", models.BinaryField(default=b"")),
            ],
        ),
        migrations.CreateModel(
            name="Assistant",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=60, unique=True)),
                ("slug", models.SlugField(max_length=60, unique=True)),
                ("description", models.CharField(blank=True, max_length=200)),
                ("instructions", models.TextField(blank=True)),
                ("model", models.CharField(blank=True, max_length=200)),
                ("rewrite_prompt", models.TextField(blank=True)),
                ("starters", models.TextField(blank=True)),
                ("general_knowledge", models.BooleanField(default=False)),
                ("searches_again", models.BooleanField(default=False)),
                ("is_narrowed", models.BooleanField(default=False)),
                ("has_tools", models.BooleanField(default=False)),
                (
                    "collections",
                    models.ManyToManyField(blank=True, related_name="+", to="knowledge.collection"),
                ),
                (
                    "tools",
                    models.ManyToManyField(blank=True, related_name="+", to="assistants.tool"),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="tool",
            name="server",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="tools",
                to="assistants.toolserver",
            ),
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.SmallIntegerField()),
                ("server", models.CharField(default="", max_length=20)),
                ("tool", models.CharField(max_length=128)),
                ("arguments", ragchat.accounts.fields.EncryptedText()),
                ("result", ragchat.accounts.fields.EncryptedText(default="")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("denied", "Denied"),
                        ],
                        max_length=10,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "answer",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="conversations.turn",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "constraints": [
                    models.UniqueConstraint(fields=("answer", "number"), name="step_numbers_differ")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="tool",
            constraint=models.UniqueConstraint(fields=("server", "name"), name="one_tool_a_name"),
        ),
    ]
