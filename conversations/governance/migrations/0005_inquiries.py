import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import ragchat.accounts.fields


class Migration(migrations.Migration):
    dependencies = [
        ("governance", "0004_what_a_look_opens"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AlterField(
            model_name="look",
            name="what",
            field=models.CharField(
                choices=[
                    ("content", "All conversations and memory"),
                    ("conversations", "All conversations"),
                    ("memory", "All remembered facts"),
                    ("conversation", "One conversation"),
                    ("facts", "Chosen facts, with the words that they came from"),
                    ("rating", "One comment, with its question and answer"),
                    ("export", "An export of everything"),
                    ("sighting", "The days on which you were given one document"),
                ],
                default="content",
                max_length=15,
            ),
        ),
        migrations.CreateModel(
            name="Inquiry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document_id", models.UUIDField(null=True)),
                ("reason", ragchat.accounts.fields.EncryptedText()),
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
