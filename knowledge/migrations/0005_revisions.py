from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0004_loose_files"),
    ]

    operations = [
        migrations.AddField(
            model_name="document",
            name="revision",
            field=models.IntegerField(default=0),
        ),
    ]
