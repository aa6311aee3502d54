from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("conversations", "0004_forgotten_spans"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddField(
            model_name="trace",
            name="counted",
            field=models.BooleanField(db_default=False),
        ),
        migrations.AddIndex(
            model_name="trace",
            index=models.Index(
                condition=models.Q(("counted", False)),
                fields=["created_at"],
                name="traces_to_count",
            ),
        ),
    ]
