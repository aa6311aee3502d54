import pytest

from tests.support.fixtures import PASSWORD
from tests.support.mailbox import smtp_server


@pytest.fixture
def mailbox(office):
    """Email is on, as an admin would turn it on."""
    with smtp_server() as mailbox:
        assert office.post("/admin/mail/", mailbox.form()).status_code == 302
        yield mailbox


@pytest.fixture
def ann(make_client):
    """A member with a password, a token and an address."""
    from ragchat.accounts.addresses import set_email

    client = make_client("member", PASSWORD)
    set_email(client.user, "ann@example.org", client.user)
    return client
