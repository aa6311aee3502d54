"""The REST route that says how much background work is left."""

from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from conversations.memory.models import Learning, MemoryJob
from conversations.models import Attachment, Import, Job
from knowledge.ingestion.reembedding import stale_editions
from knowledge.models import Document, Edition
from ragchat.accounts.authentication import caller
from ragchat.accounts.models import Role


@api_view(["GET"])
def status(request: Request) -> Response:
    caller(request, Role.ADMIN)
    to_index = Document.objects.filter(status=Document.Status.PENDING).count()
    to_remove = Edition.objects.filter(document=None).count()
    background = stale_editions().count() + MemoryJob.objects.count()
    for kind in (Attachment, Import):
        background += kind.objects.filter(status=Job.Status.PENDING).count()
    return Response(
        {
            "pending_jobs": to_index + to_remove + background,
            "failed_extractions": Learning.objects.filter(state="model_failed").count(),
        }
    )
