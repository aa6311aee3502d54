import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import ragchat.accounts.fields


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0012_tombstones_from_the_ledger"),
        ("knowledge", "0010_upkeep_and_verified_answers"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="turn",
            name="doubts",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="turn",
            name="model",
            field=models.CharField(default="", max_length=200),
        ),
        migrations.CreateModel(
            name="AnswerCheck",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("question", models.TextField()),
                ("words", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("setup", models.CharField(default="", max_length=64)),
                ("problem", models.TextField(default="")),
                ("checked_at", models.DateTimeField(null=True)),
                ("passed_at", models.DateTimeField(null=True)),
                ("attempts", models.SmallIntegerField(default=0)),
                ("lease_until", models.DateTimeField(null=True)),
                (
                    "document",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="knowledge.document",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
            fields=[
                (
                    "sent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="report",
                        serialize=False,
                        to="conversations.sentquestion",
                    ),
                ),
                ("question", ragchat.accounts.fields.EncryptedText()),
                ("answer", ragchat.accounts.fields.EncryptedText(default="")),
                ("comment", ragchat.accounts.fields.EncryptedText(default="")),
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
            name="TeamReply",
            fields=[
                (
                    "sent",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="reply",
                        serialize=False,
                        to="conversations.sentquestion",
                    ),
                ),
                ("text", ragchat.accounts.fields.EncryptedText()),
                ("seen", models.BooleanField(default=False)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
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
    ]
