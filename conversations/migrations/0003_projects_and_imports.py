import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import ragchat.accounts.fields


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0002_sent_questions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="turn",
            name="mode",
            field=models.CharField(
                choices=[
                    ("model", "Model"),
                    ("quoted", "Quoted"),
                    ("fixed", "Fixed"),
                    ("recalled", "Recalled"),
                    ("clarifying", "Clarifying"),
                ],
                default="",
                max_length=10,
            ),
        ),
        migrations.CreateModel(
            name="ImportedTurn",
            fields=[
                (
                    "turn",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="imported",
                        serialize=False,
                        to="conversations.turn",
                    ),
                ),
                ("external_id", ragchat.accounts.fields.EncryptedText(default="")),
                ("speaker", ragchat.accounts.fields.EncryptedText(default="")),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("name", ragchat.accounts.fields.EncryptedText()),
                ("own_memory", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="projects",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="conversation",
            name="project",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="conversations",
                to="conversations.project",
            ),
        ),
    ]
