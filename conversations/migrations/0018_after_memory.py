from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0017_projects_pictures_and_shares"),
    ]

    operations = [
        migrations.AddField(
            model_name="turn",
            name="after_memory",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
