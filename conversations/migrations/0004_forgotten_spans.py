from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0003_projects_and_imports"),
    ]

    operations = [
        migrations.AddField(
            model_name="turn",
            name="forgotten",
            field=models.JSONField(default=list),
        ),
    ]
