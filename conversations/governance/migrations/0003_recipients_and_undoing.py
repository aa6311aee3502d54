from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("governance", "0002_defaults")]
    operations = [
        migrations.AddField("consentrecord", "recipients", models.JSONField(default=list)),
        migrations.AddField("retention", "earlier", models.JSONField(default=dict)),
        migrations.AddField("retention", "applies_at", models.DateTimeField(null=True)),
    ]
