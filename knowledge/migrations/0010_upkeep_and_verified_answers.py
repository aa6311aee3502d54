import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0009_embedder_choice"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("document_id", models.UUIDField()),
                (
                    "how",
                    models.CharField(
                        choices=[
                            ("answer", "As a source of an answer"),
                            ("search", "In search results"),
                            ("passages", "Read its passages"),
                            ("file", "Downloaded it"),
                        ],
                        max_length=10,
                    ),
                ),
                ("first_on", models.DateField(default=django.utils.timezone.localdate)),
                ("last_on", models.DateField(default=django.utils.timezone.localdate)),
            ],
        ),
        migrations.CreateModel(
            name="VerifiedAnswer",
            fields=[
                (
                    "document",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="verified",
                        serialize=False,
                        to="knowledge.document",
                    ),
                ),
                ("question", models.TextField()),
                ("answer", models.TextField()),
                ("basis_revision", models.IntegerField(null=True)),
                ("verified_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="document",
            name="expires_on",
            field=models.DateField(db_index=True, null=True),
        ),
        migrations.AddField(
            model_name="document",
            name="findings",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="document",
            name="held",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="document",
            name="owner",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="document",
            name="review_on",
            field=models.DateField(null=True),
        ),
        migrations.AddField("document", "held_late", models.BooleanField(default=False)),
        migrations.AddIndex(
            model_name="document",
            index=models.Index(
                condition=models.Q(("held", True)), fields=["id"], name="held_documents"
            ),
        ),
        migrations.AddField(
            model_name="sighting",
            name="owner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="verifiedanswer",
            name="based_on",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="knowledge.document",
            ),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.UniqueConstraint(
                fields=("document_id", "owner", "how"), name="sighted_once"
            ),
        ),
    ]
