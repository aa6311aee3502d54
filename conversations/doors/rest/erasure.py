"""The REST routes that erase."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.governance.erasure.erasing import erase
from conversations.governance.erasure.targets import Target
from knowledge.api.documents import DocumentView, find_document
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import Role
from ragchat.base.api import query_flag


def erasure_response(request: Request, target: Target) -> Response:
    preview = query_flag(request, "preview")
    receipt = erase(target, caller(request), preview=preview)
    redactions = [
        {"conversation": each.conversation_id, "turn": each.turn_id, "sentences": each.sentences}
        for each in receipt.redactions
    ]
    body = {
        "erased": receipt.erased,
        "preview": preview,
        "audit_entry": receipt.audit_entry,
        "held": receipt.held,
        "redactions": redactions,
        "leftovers": receipt.leftovers,
        "note": receipt.note,
    }
    return Response(body, 202 if receipt.held and not preview else 200)


class MeView(APIView):
    def get(self, request: Request) -> Response:
        user = caller(request)
        return Response({"id": user.pk, "username": user.username, "role": user.role})

    def delete(self, request: Request) -> Response:
        return erasure_response(request, caller(request))


class ErasableDocumentView(DocumentView):
    def delete(self, request: Request, document_id: UUID) -> Response:
        return erasure_response(request, find_document(caller(request, Role.STAFF), document_id))
