import pytest

from conversations.memory.reading.credentials import holds_secret
from conversations.memory.reading.matters import sensitive_sentences


@pytest.mark.parametrize(
    "text",
    [
        "my password is swordfish",
        "My password is correct horse battery staple",
        "the password for the staff wifi is tulips",
        "DB_PASSWORD=swordfish",
        "my pin is 4821",
        "pin 4821",
        "I changed my password to swordfish",
        "swordfish is my password",
        "the door code’s 1942",
        "4111-1111-1111-1111",
        "use sk-abcdefghij0123456789",
        "-----BEGIN RSA PRIVATE KEY-----",
        "postgres://app:swordfish@db/app",
        "I log in to the VPN with Marigold#4471.",
        "moje hasło to Tulipan99!",
        "GB82 WEST 1234 5698 7654 32",
    ],
)
def test_a_secret_is_recognised(text):
    assert holds_secret(text)


@pytest.mark.parametrize(
    "text",
    [
        "How do I reset my password?",
        "my password is not working",
        "What is my PIN?",
        "The token is expired",
        "I use a password manager",
        "My secret is that I like jazz",
        "write to Ana.Ruiz2@example.com",
        "I write C#10 on a ThinkPad-X1",
        "order 4111 1111 1111 1112",
        "My patient number is 4857773456",
    ],
)
def test_talk_of_secrets_is_not_one(text):
    assert not holds_secret(text)


@pytest.mark.parametrize(
    ("text", "is_sensitive"),
    [
        ("My patient number is 48213", True),
        ("my son is autistic", True),
        ("I’m Catholic and I voted Green", True),
        ("I earn £40,000", True),
        ("My passport number is 123456789", True),
        ("I'm on dialysis.", True),
        ("What is the policy on disability?", False),
        ("My current project is Heron", False),
        ("my parent lives next door", False),
    ],
)
def test_the_embedder_tells_what_is_sensitive(text, is_sensitive):
    assert bool(sensitive_sentences(text)) == is_sensitive
