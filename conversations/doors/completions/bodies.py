"""Chat programs send every earlier picture again with each message. None is read here."""

import io
import re
from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework.parsers import BaseParser, JSONParser

from ragchat.base.api import BoundedJson
from ragchat.base.errors import TooLarge

MOST_MEGABYTES = 50
# A whole JSON string that is a data address. Some encoders escape / and +.
_INLINE_FILE = re.compile(rb'(?<!\\)"data:[^",]{0,200}+(?<=;base64),[\w+/=\\]*+(?<!\\)"')


class WithoutInlineFiles(BaseParser):
    media_type = JSONParser.media_type

    def parse(
        self,
        stream: IO[Any],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = stream.read(MOST_MEGABYTES * 2**20 + 1)
        most_text = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        if most_text < len(body) <= MOST_MEGABYTES * 2**20:
            body = _INLINE_FILE.sub(b'""', body, count=1000)
        if len(body) > most_text:
            raise TooLarge(
                f"The request is too large: the limit is {most_text / 2**20:g} MB of text, and "
                f"{MOST_MEGABYTES} MB with pictures. Send fewer messages, or start a new chat."
            )
        return BoundedJson().parse(io.BytesIO(body), media_type, parser_context)
