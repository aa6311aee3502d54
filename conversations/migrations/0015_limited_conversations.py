from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0014_sightings_of_stored_answers"),
    ]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="limited_to",
            field=models.JSONField(default=list),
        ),
    ]
