import pytest

from conversations.memory.reading.credentials import holds_secret
from conversations.memory.reading.sensitive import kinds_asked_about, sensitive_kinds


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
        "order 4111 1111 1111 1112",
        "My patient number is 4857773456",
    ],
)
def test_talk_of_secrets_is_not_one(text):
    assert not holds_secret(text)


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("My patient number is 48213", {"health"}),
        ("my son is autistic", {"health"}),
        ("I’m Catholic and I voted Green", {"religion", "politics"}),
        ("I earn £40,000", {"finances"}),
        ("My passport number is 123456789", {"government_id"}),
        ("What is the policy on disability?", set()),
        ("My name is Christian and I live in Leeds", set()),
    ],
)
def test_what_people_disclose_has_kinds(text, kinds):
    assert sensitive_kinds(text) == kinds


@pytest.mark.parametrize(
    ("question", "kinds"),
    [
        ("What is my patient number?", {"health"}),
        ("Is there anything on the menu that I'm allergic to?", {"health"}),
        ("When does my visa run out?", {"immigration"}),
        ("Suggest a name for a cafe", set()),
        ("Tell me about the health and safety policy", set()),
        ("Where do I find the terms and conditions?", set()),
        ("How do I contact the finance team?", set()),
    ],
)
def test_a_question_must_be_plainly_about_a_kind(question, kinds):
    assert kinds_asked_about(question) == kinds
