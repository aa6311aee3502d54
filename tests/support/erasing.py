"""Erasing from outside, and looking inside for what is left."""

import re

from django.apps import apps

from conversations.governance.anonymity import without_sent_questions
from conversations.governance.policies import POLICIES
from ragchat.audit.models import AuditEntry
from tests.scripted_model import Reply
from tests.support.clients import expect

MARKER = re.compile(r"zebra[a-z]{11}", re.IGNORECASE)


def personal_rows(user):
    return {
        label: apps.get_model(label).objects.filter(**{policy.person: user.pk}).count()
        for label, policy in POLICIES.items()
        if policy.person
    }


def decrypted_holding(user, marker):
    """The tables in which one of this person's rows, as the product reads it, has the marker."""
    return {
        label
        for label, policy in POLICIES.items()
        if policy.person
        and marker.lower()
        in str(
            list(apps.get_model(label).objects.filter(**{policy.person: user.pk}).values())
        ).lower()
    }


def erased(client, address):
    """Also checks that a preview changes nothing and is right, and that nothing is left."""
    before = personal_rows(client.user)
    preview = expect(client.delete(address, params={"preview": "true"}))
    assert personal_rows(client.user) == before
    receipt = expect(client.delete(address))
    logged = AuditEntry.objects.get(number=receipt["audit_entry"])
    assert preview["erased"] == receipt["erased"]
    assert without_sent_questions(receipt["erased"]) == logged.details
    assert not any(receipt["leftovers"].values()), receipt
    return receipt["erased"]


def said(client, conversation):
    return [turn["content"] for turn in client.turns(conversation)]


def address_of_turn(client, conversation, index):
    return f"conversations/{conversation}/turns/{client.turns(conversation)[index]['id']}/"


def parrot(request):
    """The worst model for an erasure: it repeats every marker that it is shown."""
    markers = dict.fromkeys(MARKER.findall(str(request["messages"])))
    return Reply(["Noted.", *(f" You mentioned {marker.lower()} before." for marker in markers)])
