"""The REST route for a person's own retention."""

from typing import Any

from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.governance.consent import learn_from_earlier, set_consent, unlearned_turns
from conversations.governance.models import Retention
from conversations.governance.retention import (
    OWN_KINDS,
    organisation_retention,
    own_retention,
    set_retention,
)
from conversations.governance.wording import current_wording
from conversations.memory.models import Consent
from conversations.memory.state import state_of
from ragchat.accounts.authentication import caller
from ragchat.base.api import read
from ragchat.base.errors import Refusal


class RetentionForm(serializers.Serializer[Any]):
    def get_fields(self) -> dict[str, Any]:
        return {
            kind: serializers.IntegerField(allow_null=True, required=False) for kind in OWN_KINDS
        }


class RetentionView(APIView):
    def get(self, request: Request) -> Response:
        own = _days(own_retention(caller(request)))
        return Response({**own, "organisation": _days(organisation_retention())})

    def put(self, request: Request) -> Response:
        user, days = caller(request), read(RetentionForm, request.data)
        if not days:
            raise Refusal(f"Give the days for at least one of {', '.join(OWN_KINDS)}.")
        set_retention(user, user, **days)
        return self.get(request)


def _days(retention: Retention) -> dict[str, int | None]:
    return {kind: getattr(retention, kind) for kind in OWN_KINDS}


class ConsentForm(serializers.Serializer[Any]):
    memory = serializers.ChoiceField(
        Consent.values, error_messages={"invalid_choice": "Choose off, paused, review or on."}
    )
    wording = serializers.IntegerField(default=None)


class ConsentView(APIView):
    def get(self, request: Request) -> Response:
        state = state_of(caller(request).pk)
        earlier = unlearned_turns(state).values("conversation").distinct().count()
        wording = current_wording()
        return Response(
            {
                "memory": state.consent,
                "chosen": state.chosen_at is not None,
                "earlier_conversations": earlier,
                "wording": {"id": wording.pk, "text": wording.text},
            }
        )

    def put(self, request: Request) -> Response:
        form = read(ConsentForm, request.data)
        set_consent(caller(request), form["memory"], form["wording"])
        return self.get(request)


@api_view(["POST"])
def learn(request: Request) -> Response:
    return Response({"conversations": learn_from_earlier(caller(request))}, 202)
