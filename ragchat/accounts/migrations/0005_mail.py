import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_admissions"),
    ]

    operations = [
        migrations.CreateModel(
            name="AccountLink",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("purpose", models.CharField(max_length=20)),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("seal", models.CharField(max_length=64)),
                ("address", models.CharField(max_length=254)),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Letter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("invitation", "You are invited"),
                            ("reset", "Reset your password"),
                            ("confirm", "Confirm your address"),
                            ("password_reset", "Your password was reset"),
                            ("admin_link", "An admin made a reset link for you"),
                            ("address_changed", "Your address was changed"),
                            ("exported", "Your export is ready"),
                            ("handled", "Your question was handled"),
                            ("sync_failed", "A sync failed"),
                            ("test", "A test"),
                        ],
                        max_length=20,
                    ),
                ),
                ("address", models.CharField(default="", max_length=254)),
                ("path", models.CharField(default="", max_length=200)),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("failed", "Failed"), ("sent", "Sent")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("problem", models.TextField(default="")),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("lease_until", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="MailServer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("host", models.CharField(max_length=253)),
                ("port", models.PositiveIntegerField(null=True)),
                (
                    "security",
                    models.CharField(
                        choices=[
                            ("starttls", "STARTTLS (port 587)"),
                            ("tls", "TLS (port 465)"),
                            ("none", "None (port 25)"),
                        ],
                        max_length=10,
                    ),
                ),
                ("username", models.CharField(max_length=254)),
                ("wrapped_password", models.BinaryField(default=b"")),
                ("sender", models.CharField(max_length=254)),
                ("site_url", models.CharField(max_length=500)),
            ],
        ),
        migrations.CreateModel(
            name="Organisation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(default="", max_length=80)),
                ("welcome", models.TextField(default="")),
                ("logo", models.BinaryField(default=b"")),
                ("has_logo", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField(
            model_name="invitation",
            name="email",
            field=models.CharField(default="", max_length=254),
        ),
        migrations.AddField(
            model_name="invitation",
            name="group_ids",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="user",
            name="email",
            field=models.CharField(blank=True, default="", max_length=254),
        ),
        migrations.AddField(
            model_name="user",
            name="email_mark",
            field=models.CharField(blank=True, default="", max_length=16),
        ),
        migrations.AddField(
            model_name="user",
            name="wants_notices",
            field=models.BooleanField(default=True),
        ),
        migrations.AddConstraint(
            model_name="user",
            constraint=models.UniqueConstraint(
                condition=models.Q(("email", ""), _negated=True),
                fields=("email",),
                name="one_account_an_address",
            ),
        ),
        migrations.AddField(
            model_name="accountlink",
            name="made_by",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="links_made",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="accountlink",
            name="owner",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="account_links",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="letter",
            name="invitation",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="letter",
                to="accounts.invitation",
            ),
        ),
        migrations.AddField(
            model_name="letter",
            name="owner",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to=settings.AUTH_USER_MODEL,
            ),
        ),
    ]
