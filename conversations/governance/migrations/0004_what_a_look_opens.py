from django.db import migrations, models

WHAT = [
    ("content", "All conversations and memory"),
    ("conversations", "All conversations"),
    ("memory", "All remembered facts"),
    ("conversation", "One conversation"),
    ("facts", "Chosen facts, with the words that they came from"),
    ("rating", "One comment, with its question and answer"),
    ("export", "An export of everything"),
]


class Migration(migrations.Migration):
    dependencies = [("governance", "0003_recipients_and_undoing")]
    operations = [
        migrations.AddField(
            "look", "what", models.CharField(choices=WHAT, default="content", max_length=15)
        ),
        migrations.AddField("look", "ids", models.JSONField(default=list)),
    ]
