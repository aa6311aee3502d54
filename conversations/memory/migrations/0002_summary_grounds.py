from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="summary",
            name="grounds",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="summary",
            name="left_out",
            field=models.JSONField(default=list),
        ),
    ]
