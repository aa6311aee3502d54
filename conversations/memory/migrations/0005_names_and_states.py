from django.db import migrations, models

import ragchat.accounts.fields

STATES = ("due", "done", "read", "model_failed", "stood_in", "private", "forgotten")


class Migration(migrations.Migration):
    dependencies = [("memory", "0004_reading")]
    operations = [
        # In two steps, since an encrypted field has no default with which to drop its nulls.
        migrations.AlterField("fact", "names", models.BinaryField()),
        migrations.AlterField("fact", "names", ragchat.accounts.fields.EncryptedText()),
        migrations.AlterField(
            "learning",
            "state",
            models.CharField(
                choices=[(state, state.replace("_", " ").title()) for state in STATES],
                db_index=True,
                default="due",
                max_length=12,
            ),
        ),
    ]
