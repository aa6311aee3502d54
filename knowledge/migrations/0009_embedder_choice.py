from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0008_described_editions"),
    ]

    operations = [
        migrations.CreateModel(
            name="EmbedderChoice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("wanted", models.CharField(default="", max_length=200)),
                ("error", models.TextField(default="")),
                ("attempts", models.IntegerField(default=0)),
                ("lease_until", models.DateTimeField(null=True)),
            ],
        ),
    ]
