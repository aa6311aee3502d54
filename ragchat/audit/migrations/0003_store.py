from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_anchor_and_retired_keys")]

    operations = [
        migrations.CreateModel(
            name="Store",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("ledger_id", models.CharField(max_length=32)),
                ("ledger_dir", models.TextField()),
                ("data_dir", models.TextField()),
                ("bucket", models.TextField()),
                ("ledger_bytes", models.BigIntegerField()),
                ("noted_at", models.DateTimeField(null=True)),
                ("is_restoring", models.BooleanField(default=False)),
            ],
        ),
    ]
