import uuid

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import ragchat.accounts.fields


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0016_project_instructions"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        # In two steps, since an encrypted field has no default with which to drop its nulls.
        migrations.AlterField("project", "instructions", models.BinaryField()),
        migrations.AlterField(
            "project", "instructions", ragchat.accounts.fields.EncryptedText(default="")
        ),
        migrations.CreateModel(
            name="Picture",
            fields=[
                (
                    "attachment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="picture",
                        serialize=False,
                        to="conversations.attachment",
                    ),
                ),
                ("content", ragchat.accounts.fields.EncryptedBytes()),
            ],
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                (
                    "id",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, primary_key=True, serialize=False
                    ),
                ),
                ("turns", models.JSONField()),
                ("grounds", models.JSONField()),
                ("files", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="attachment",
            name="is_picture",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="attachment",
            name="project",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="attachments",
                to="conversations.project",
            ),
        ),
        migrations.AddField(
            model_name="turn",
            name="used_memory",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AlterField(
            model_name="attachment",
            name="conversation",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="attachments",
                to="conversations.conversation",
            ),
        ),
        migrations.AddConstraint(
            model_name="attachment",
            constraint=models.CheckConstraint(
                condition=models.Q(("conversation", None), ("project", None), _connector="XOR"),
                name="attachment_has_one_holder",
            ),
        ),
        migrations.AddField(
            model_name="picture",
            name="owner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="share",
            name="conversation",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="shares",
                to="conversations.conversation",
            ),
        ),
        migrations.AddField(
            model_name="share",
            name="owner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT,
                related_name="shares",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
    ]
