from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_summary_grounds")]
    operations = [
        # In two steps, so that the stored choices get null and not the default.
        migrations.AddField("memorystate", "recipients", models.JSONField(null=True)),
        migrations.AlterField(
            "memorystate", "recipients", models.JSONField(default=list, null=True)
        ),
    ]
