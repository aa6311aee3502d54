import uuid
from typing import ClassVar

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.contrib.auth.validators import UnicodeUsernameValidator
from django.db import models
from django.db.models.functions import Lower
from django.utils import timezone


class Role(models.TextChoices):
    MEMBER = "member"
    STAFF = "staff"
    ADMIN = "admin"


class UserManager(BaseUserManager["User"]):
    def get_by_natural_key(self, username: str | None) -> "User":
        # Phones capitalise the first letter.
        return self.get(username__iexact=username)


class User(AbstractBaseUser):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    username = models.CharField(
        max_length=150,
        unique=True,
        validators=[UnicodeUsernameValidator()],
        error_messages={"unique": "That username is taken."},
    )
    role = models.CharField(max_length=10, choices=Role, default=Role.MEMBER)
    is_active = models.BooleanField(default=True)
    email = models.CharField(max_length=254, blank=True, default="")  # only `set_email` writes it
    # New with each address, so that the ledger can tell two apart and hold neither.
    email_mark = models.CharField(max_length=16, blank=True, default="")
    wants_notices = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    objects: ClassVar[UserManager] = UserManager()
    USERNAME_FIELD = "username"

    class Meta:
        constraints = [
            models.UniqueConstraint(
                Lower("username"),
                name="username_unique_in_any_case",
                violation_error_message="That username is taken.",
            ),
            models.UniqueConstraint(
                fields=["email"], condition=~models.Q(email=""), name="one_account_an_address"
            ),
        ]

    def __str__(self) -> str:
        return f"user {self.pk}"

    @property
    def is_staff(self) -> bool:
        return self.role in (Role.STAFF, Role.ADMIN)

    @property
    def is_admin(self) -> bool:
        return self.role == Role.ADMIN


class Group(models.Model):
    """People who are let into a collection together."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    name = models.CharField(max_length=100, unique=True)
    members: "models.ManyToManyField[User, Membership]" = models.ManyToManyField(
        User, through="Membership", related_name="groups"
    )

    class Meta:
        ordering = ["name"]


class Membership(models.Model):
    group = models.ForeignKey(Group, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    by_provider = models.BooleanField(default=False)  # so it ends when sign-on stops naming it

    class Meta:
        constraints = [models.UniqueConstraint(fields=["group", "user"], name="a_member_once")]


class UserKey(models.Model):
    """The key to all that one person says, wrapped by the master key."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="key")
    wrapped = models.BinaryField()


class ApiToken(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class SecondFactor(models.Model):
    """A person's authenticator app. A restore may leave one with no secret, which no code opens."""

    user = models.OneToOneField(
        User, models.CASCADE, primary_key=True, related_name="second_factor"
    )
    secret = models.BinaryField()  # sealed under the person's key
    last_step = models.BigIntegerField(default=0)  # the half minute of the last code used
    created_at = models.DateTimeField(default=timezone.now)


class RecoveryCode(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    factor = models.ForeignKey(SecondFactor, models.CASCADE, related_name="recovery_codes")
    digest = models.CharField(max_length=64)


class FactorRule(models.Model):
    """Who must have a second factor. There is at most one row."""

    class Of(models.TextChoices):  # the strictest first
        EVERYONE = "everyone", "Everyone"
        PASSWORDS = "passwords", "People who have a password"
        NOBODY = "nobody", "Nobody"

    required_of = models.CharField(max_length=10, choices=Of, default=Of.NOBODY)


class Invitation(models.Model):
    """A link that creates one account. The one with no inviter creates the first admin."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    digest = models.CharField(max_length=64, unique=True)
    role = models.CharField(max_length=10, choices=Role)
    invited_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="invitations")
    expires_at = models.DateTimeField()
    email = models.CharField(max_length=254, default="")  # if it is mailed
    group_ids = models.JSONField(default=list)


class AccountLink(models.Model):
    """A one-time link that resets a password or confirms an address."""

    owner = models.ForeignKey(User, models.CASCADE, related_name="account_links")
    purpose = models.CharField(max_length=20)  # the kind of letter that would carry it
    digest = models.CharField(max_length=64, unique=True)
    seal = models.CharField(max_length=64)
    address = models.CharField(max_length=254)
    made_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="links_made")
    expires_at = models.DateTimeField()


class Letter(models.Model):
    """Mail to be sent. It holds no text and no secret, and goes once it is sent."""

    class Kind(models.TextChoices):
        INVITATION = "invitation", "You are invited"
        RESET = "reset", "Reset your password"
        CONFIRM = "confirm", "Confirm your address"
        PASSWORD_RESET = "password_reset", "Your password was reset"
        ADMIN_LINK = "admin_link", "An admin made a reset link for you"
        ADDRESS_CHANGED = "address_changed", "Your address was changed"
        EXPORTED = "exported", "Your export is ready"
        HANDLED = "handled", "Your question was handled"
        SYNC_FAILED = "sync_failed", "A sync failed"
        TEST = "test", "A test"

    class State(models.TextChoices):
        WAITING = "waiting"
        FAILED = "failed"
        SENT = "sent"  # only a test, for its page to show

    kind = models.CharField(max_length=20, choices=Kind)
    owner = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    invitation = models.OneToOneField(Invitation, models.CASCADE, null=True, related_name="letter")
    address = models.CharField(max_length=254, default="")  # or else the owner's, when it is sent
    path = models.CharField(max_length=200, default="")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    problem = models.TextField(default="")
    attempts = models.PositiveSmallIntegerField(default=0)
    lease_until = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)


class MailServer(models.Model):
    """One row, while an admin has email on."""

    class Security(models.TextChoices):
        STARTTLS = "starttls", "STARTTLS (port 587)"
        TLS = "tls", "TLS (port 465)"
        NONE = "none", "None (port 25)"

    PORTS = {"starttls": 587, "tls": 465, "none": 25}

    host = models.CharField(max_length=253)
    port = models.PositiveIntegerField(null=True)
    security = models.CharField(max_length=10, choices=Security)
    username = models.CharField(max_length=254)
    wrapped_password = models.BinaryField(default=b"")
    sender = models.CharField(max_length=254)
    site_url = models.CharField(max_length=500)

    @property
    def route(self) -> str:
        """All that decides who can read a link that is mailed."""
        return f"{self.host} {self.port} {self.security} {self.username} {self.site_url}"


class Organisation(models.Model):
    """One row at most."""

    name = models.CharField(max_length=80, default="")
    welcome = models.TextField(default="")
    logo = models.BinaryField(default=b"")
    has_logo = models.BooleanField(default=False)

    @property
    def title(self) -> str:
        return self.name or "ragchat"


class Identity(models.Model):
    """Who a person is at a single sign-on provider."""

    user = models.ForeignKey(User, models.CASCADE, related_name="identities")
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_account_an_identity"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity_an_issuer"),
        ]


class Applicant(models.Model):
    """Someone with no account who has signed in at the provider, and waits or was refused."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)
    name = models.CharField(max_length=255)
    email = models.CharField(max_length=255)
    email_verified = models.BooleanField()
    refused = models.BooleanField(default=False)
    asked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["issuer", "subject"], name="asked_once")]


class Admission(models.Model):
    """Lets those with a verified address at a domain in without waiting; with none, everyone."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    domain = models.CharField(max_length=255, unique=True)


class SignIn(models.Model):
    """Whose a browser session is, which Django's own table cannot be asked."""

    session = models.OneToOneField("sessions.Session", models.CASCADE, primary_key=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="sign_ins")
