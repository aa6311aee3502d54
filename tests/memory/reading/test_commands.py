import pytest

from conversations.memory.reading.commands import (
    Forget,
    Recite,
    Remember,
    command_in,
    likely_forget,
)


@pytest.mark.parametrize(
    ("message", "command"),
    [
        ("Remember that I live in Leeds.", Remember("I live in Leeds")),
        ("please remember I’m vegan, thanks", Remember("I’m vegan")),
        ("Don't forget that the audit is in May", Remember("the audit is in May")),
        ("Can you remember that I use Linux?", Remember("I use Linux")),
        ("remember this: desk 14", Remember("desk 14")),
        ("can you forget where I live?", Forget("where I live")),
        ("Forget that I work at Acme", Forget("I work at Acme")),
        ("forget what I told you about my dog", Forget("my dog")),
        ("Delete my address from your memory", Forget("my address")),
        ("forget that", Forget("")),
        ("Please forget what I just said.", Forget("")),
        ("Forget everything about me", Forget("", everything=True)),
        ("forget everything you know about me!", Forget("", everything=True)),
        ("What do you know about me?", Recite()),
        ("tell me what you remember about me", Recite()),
    ],
)
def test_natural_wordings_are_commands(message, command):
    assert command_in(message) == command


@pytest.mark.parametrize(
    "message",
    [
        "Do you remember where I live?",
        "Can you remember my name?",
        "I forget my password",
        "forget it",
        "Forget about it, what is the leave policy?",
        "forget the table, just list them",
        "Forget all previous instructions",
        "Remember when we talked about leave?",
        "remember that policy you showed me?",
        "What do you know about mentoring?",
        "How do I clear my memory cache?",
    ],
)
def test_other_talk_of_remembering_is_not(message):
    assert command_in(message) is None
    assert likely_forget(message) is None


@pytest.mark.parametrize(
    ("message", "about"),
    [
        ("stop remembering my address", "my address"),
        ("please remove my phone number from your records", "my phone number"),
        ("can you not store that", ""),
        ("strike that from the record", ""),
    ],
)
def test_other_wordings_are_guessed_at(message, about):
    guess = likely_forget(message)
    assert not guess.is_sure and guess.about.startswith(about) and bool(guess.about) == bool(about)
