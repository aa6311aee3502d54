import uuid

import django.utils.timezone
from django.db import migrations, models


def _id() -> "models.UUIDField[uuid.UUID, uuid.UUID]":
    return models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_identities")]

    operations = [
        migrations.CreateModel(
            name="Admission",
            fields=[("id", _id()), ("domain", models.CharField(max_length=255, unique=True))],
        ),
        migrations.CreateModel(
            name="Applicant",
            fields=[
                ("id", _id()),
                ("issuer", models.CharField(max_length=500)),
                ("subject", models.CharField(max_length=255)),
                ("name", models.CharField(max_length=255)),
                ("email", models.CharField(max_length=255)),
                ("email_verified", models.BooleanField()),
                ("refused", models.BooleanField(default=False)),
                ("asked_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("issuer", "subject"), name="asked_once")
                ],
            },
        ),
    ]
