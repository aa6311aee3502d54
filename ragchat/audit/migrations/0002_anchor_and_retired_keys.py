from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("audit", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="RetiredKey",
            fields=[
                ("last_number", models.BigIntegerField(primary_key=True, serialize=False)),
                ("wrapped", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="audithead",
            name="anchor",
            field=models.CharField(default="", max_length=64),
        ),
        migrations.AddField(
            model_name="audithead",
            name="key_fingerprint",
            field=models.CharField(default="", max_length=64),
        ),
        migrations.AddField(
            model_name="audithead",
            name="purged_number",
            field=models.BigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="audithead",
            name="purged_seal",
            field=models.CharField(default="", max_length=64),
        ),
    ]
