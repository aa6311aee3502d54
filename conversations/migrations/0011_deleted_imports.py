from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("conversations", "0010_bases_of_stored_answers")]
    operations = [
        migrations.AddField(
            "conversation", "kept_out_of_memory", models.BooleanField(default=False)
        ),
        migrations.AddField("import", "brings_back", models.BooleanField(default=False)),
        migrations.CreateModel(
            "Tombstone",
            [
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                (
                    "owner",
                    models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+"),
                ),
            ],
        ),
    ]
