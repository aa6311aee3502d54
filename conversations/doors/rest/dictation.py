"""The REST route behind the microphone."""

from django.utils.translation.trans_real import parse_accept_lang_header
from rest_framework.request import Request

from conversations.operations.dictation import transcribe
from ragchat.accounts.models import User
from ragchat.accounts.routes import Section
from ragchat.base.api import CleanText, OneFileForm, Shape
from ragchat.inference.speech import MAX_MEGABYTES

api = Section("Conversations")


class RecordingForm(OneFileForm):
    recipient = CleanText(
        required=False,
        allow_blank=True,
        help_text="The host that may hear it, or empty for none. If given, any other is a 409.",
    )


class TranscriptShape(Shape):
    text: str
    """Empty if no speech was heard"""


@api.route("POST", "transcriptions/", megabytes=MAX_MEGABYTES)
def transcribe_recording(user: User, request: Request, body: RecordingForm) -> TranscriptShape:
    """Turn speech into text, and keep neither. Send WAV: 16-bit PCM, one channel, 16,000 Hz."""
    given = body.read()
    accepted = parse_accept_lang_header(request.headers.get("Accept-Language", ""))
    languages = {tag.partition("-")[0] for tag, _ in accepted}
    return TranscriptShape(text=transcribe(user, given["file"], languages, given.get("recipient")))
