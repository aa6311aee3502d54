from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0005_revisions"),
    ]

    operations = [
        migrations.AddField(
            model_name="document",
            name="erased_before",
            field=models.IntegerField(default=0),
        ),
    ]
