"""The REST routes that erase."""

from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from conversations.governance.erasure import Target, erase
from knowledge.api.documents import DocumentView, find_document
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import Role
from ragchat.base.api import query_flag


def erasure_response(request: Request, target: Target) -> Response:
    preview = query_flag(request, "preview")
    receipt = erase(target, caller(request), preview=preview)
    return Response(
        {"erased": receipt.erased, "preview": preview, "audit_entry": receipt.audit_entry}
    )


class MeView(APIView):
    def get(self, request: Request) -> Response:
        user = caller(request)
        return Response({"id": user.pk, "username": user.username, "role": user.role})

    def delete(self, request: Request) -> Response:
        return erasure_response(request, caller(request))


class ErasableDocumentView(DocumentView):
    def delete(self, request: Request, document_id: UUID) -> Response:
        return erasure_response(request, find_document(caller(request, Role.STAFF), document_id))
