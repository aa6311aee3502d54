"""Access, consent and erasure change in any order, around backups and restores."""

import itertools
from contextlib import suppress

import pytest
from django.core.files.base import ContentFile
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from conversations.governance.consent import set_consent
from conversations.governance.erasure.erasing import erase
from conversations.governance.holds import lift_hold, place_hold
from conversations.governance.models import Hold
from conversations.governance.retention import days_kept, set_retention
from conversations.governance.wording import publish_wording
from conversations.history.conversations import start_conversation
from conversations.memory.models import Consent
from conversations.memory.state import state_of
from conversations.models import Conversation
from knowledge.library import collections
from knowledge.library.documents import add_document, move_document, replace_document
from knowledge.models import Collection, Document
from ragchat.accounts import groups, invitations, tokens, users
from ragchat.accounts.models import ApiToken, Group, Invitation, Role, User
from ragchat.audit.log import verify
from ragchat.base.errors import Refusal
from tests.support.fixtures import PASSWORD

pytestmark = [pytest.mark.slow, pytest.mark.both_profiles]

DAYS = [7, 30, 365]
# A restore may take more of the others: it cannot bring a later document or consent with it.
NEVER_LOST = {"token", "password", "role", "group", "invitation", "conversation", "no hold", "days"}


def powers(secrets, passwords):
    """All that anybody can read or use, each as a kind, whose it is, and what."""
    found = {("token", None, each) for each in secrets if tokens.user_of_token(each)}
    found |= {("invitation", None, each.pk) for each in invitations.open_invitations()}
    found |= {("conversation", None, each.pk) for each in Conversation.objects.all()}
    for user in User.objects.all():
        longest, memory = days_kept(user, "conversations"), state_of(user.pk).consent
        own = {
            "no hold": [True] * (not Hold.objects.filter(owner=user)),
            "days": [days for days in DAYS if days <= (longest or days)],
            "consent": Consent.values[1 : Consent.values.index(memory) + 1],
        }
        if user.is_active:
            documents = Document.objects.visible_to(user)
            own |= {
                "password": filter(user.check_password, passwords),
                "role": Role.values[: Role.values.index(user.role) + 1],
                "group": user.groups.values_list("pk", flat=True),
                "document": documents.values_list("pk", flat=True),
                "version": [] if user.is_staff else documents.values_list("sha256", flat=True),
            }
        found |= {(kind, user.username, each) for kind in own for each in own[kind]}
    return found


def test_nobody_can_read_or_use_more_after_a_restore(template, back_up, restore):
    at_stake, numbers = set(), itertools.count()

    class Machine(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            template.restore()
            self.secrets, self.passwords, self.backups = [], [PASSWORD], []
            self.admin = users.add_user(users.new_user("admin"), "admin")
            for role in ("member", "member", "member", "staff", "admin"):
                self.join(role)
            for _ in range(2):
                group = groups.create_group(self.name(), self.admin)
                for user in User.objects.filter(role="member"):
                    groups.add_member(group, user, self.admin)
                self.collect([group])
                self.collect(None)
            self.back_up()

        def name(self):
            return f"n{next(numbers):04}"

        def join(self, role):
            user = users.add_user(users.new_user(self.name(), PASSWORD), role)
            self.secrets.append(tokens.issue_token(user, "tests"))
            set_consent(user, "on")
            start_conversation(user)
            invitations.invite("member", user if user.is_admin else self.admin)

        def collect(self, readers):
            collection = collections.create_collection(self.name(), self.admin)
            collections.set_readers(collection, readers, self.admin)
            name = f"{self.name()}.txt"
            add_document(name, ContentFile(name.encode()), self.admin, collection.pk)

        def changes(self, chance):
            def one(rows, order):
                return chance.choice(list(rows.order_by(order)))

            def person():
                return one(User.objects.exclude(pk=admin.pk), "username")

            def group():
                return one(Group.objects, "name")

            def collection():
                return one(Collection.objects, "name")

            def document():
                return one(Document.objects, "filename")

            def readers():
                return chance.choice([None, [], [group()], [group(), group()]])

            def reset_password():
                self.passwords.append(f"{PASSWORD} {self.name()}")
                users.set_password(person(), self.passwords[-1], admin, chance.random() < 0.5)

            def replace(old):
                replace_document(old, old.filename, ContentFile(self.name().encode()), admin)

            def invitation():
                return one(Invitation.objects, "expires_at")

            def accept():
                invitations.accept_invitation(invitation(), users.new_user(self.name(), PASSWORD))

            admin, role, days = self.admin, chance.choice(Role.values), chance.choice([*DAYS, None])
            return [
                lambda: self.join(role),
                lambda: users.change_access(person(), role, chance.random() < 0.6, admin),
                reset_password,
                lambda: self.secrets.append(tokens.issue_token(person(), "more")),
                lambda: tokens.revoke_token(one(ApiToken.objects, "created_at")),
                accept,
                lambda: invitations.withdraw_invitation(invitation(), admin),
                lambda: groups.create_group(self.name(), admin),
                lambda: groups.add_member(group(), person(), admin),
                lambda: groups.remove_member(group(), person(), admin),
                lambda: groups.delete_group(group(), admin),
                lambda: self.collect(readers()),
                lambda: collections.set_readers(collection(), readers(), admin),
                lambda: collections.delete_collection(collection(), admin),
                lambda: move_document(document(), collection().pk, admin),
                lambda: replace(document()),
                lambda: set_consent(person(), chance.choice(Consent.values)),
                lambda: publish_wording(self.name(), admin),
                lambda: place_hold(person(), admin),
                lambda: lift_hold(one(Hold.objects, "placed_at").owner, admin),
                lambda: set_retention(chance.choice([None, person()]), admin, conversations=days),
                lambda: erase(one(Conversation.objects, "created_at"), admin),
                lambda: erase(document(), admin),
                lambda: erase(person(), admin),
            ]

        @rule(chance=st.randoms(use_true_random=True))
        def change(self, chance):
            for _ in range(12):
                with suppress(Refusal, IndexError):  # it is not allowed, or there is none
                    chance.choice(self.changes(chance))()
                self.look()

        @rule()
        def back_up(self):
            now = self.look()
            self.backups.append((back_up(), now, set(now)))

        @rule(which=st.integers(0, 3))
        def restore(self, which):
            del self.backups[which % len(self.backups) + 1 :]
            file, in_backup, never_taken = self.backups[-1]
            before = self.look()
            kept = {each for each in never_taken if each[0] in NEVER_LOST}
            restore(file)
            after = self.look()
            assert after - before == set()
            assert kept - after == set()
            at_stake.update(kind for kind, *_ in in_backup - before)
            verify()

        def look(self):
            now = powers(self.secrets, self.passwords)
            for _, _, never_taken in self.backups:
                never_taken &= now
            return now

        def teardown(self):
            self.restore(0)

    quick = settings(
        max_examples=4,
        stateful_step_count=10,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(Machine, settings=quick)
    assert at_stake == NEVER_LOST | {"consent", "document", "version"}
