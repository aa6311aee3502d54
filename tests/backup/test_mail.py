import pytest

from ragchat.accounts.account_links import find_link
from ragchat.accounts.addresses import set_email
from ragchat.accounts.invitations import Invitee, invite_by_mail
from ragchat.accounts.mail_server import (
    mail_server,
    password_of,
    rewrap_mail_password,
    set_mail_server,
)
from ragchat.accounts.models import Letter, MailServer, User
from ragchat.accounts.organisation import current_organisation, describe_organisation
from ragchat.accounts.resets import ask_for_reset, make_reset_link
from ragchat.base.keys import new_master_key, using_master_key

pytestmark = pytest.mark.both_profiles


def turn_on(admin, host="localhost"):
    server = MailServer(host=host, security="tls", sender="chat@example.org")
    set_mail_server(server, "a password", admin)


def test_a_restore_revives_no_link_mail_or_replaced_address(make_user, admin, back_up, restore):
    turn_on(admin)
    describe_organisation("Harbour", "", b"pixels", admin)
    kept, moved = make_user(), make_user()
    set_email(kept, "kept@example.org", admin)
    set_email(moved, "old@example.org", admin)
    secret = make_reset_link(kept, admin)
    ask_for_reset("kept@example.org", "")
    invite_by_mail([Invitee("new@example.org", "member", [])], admin)
    backup = back_up()
    set_email(moved, "other@example.org", admin)
    assert find_link(Letter.Kind.RESET, secret)

    assert "Email addresses that were changed" in restore(backup)
    assert not find_link(Letter.Kind.RESET, secret)
    assert list(User.objects.exclude(email="")) == [kept]
    assert list(Letter.objects.values_list("kind", "state")) == [("invitation", "failed")]
    assert password_of(mail_server()) == "a password"
    assert bytes(current_organisation().logo) == b"pixels"


def test_a_restore_brings_back_no_mail_server_that_was_replaced(admin, back_up, restore):
    turn_on(admin)
    backup = back_up()
    turn_on(admin, "127.0.0.1")
    assert "Email turned off" in restore(backup)
    assert mail_server() is None


def test_the_password_follows_the_master_key(admin):
    turn_on(admin)
    rewrap_mail_password(key := new_master_key())
    with using_master_key(key):
        assert password_of(mail_server()) == "a password"
