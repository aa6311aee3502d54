"""Email: the main headers, one version of the body, and the attachments that can be read."""

import base64
import mimetypes
import quopri
import re
from collections.abc import Iterator
from email import message_from_bytes
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message

from knowledge import parsers
from knowledge.parsers.decoding import decode, tidy
from knowledge.parsers.html import all_blocks
from knowledge.parsers.invitation import event_blocks
from knowledge.parsers.outline import Block, to_sections
from knowledge.parsers.parts import Parts, under
from knowledge.parsers.plain_text import text_blocks
from knowledge.parsers.types import Parsed, Section, Unreadable, damaged

MAX_DEPTH = 3
MAX_ATTACHMENTS = 100

_HEADERS = ("From", "To", "Cc", "Date", "Subject")
_BODY_TYPES = ("text/plain", "text/html")
_ENCRYPTED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_DECORATION = re.compile(r".*-signature|text/css")


def parse(data: bytes) -> Parsed:
    return read_message(_load(data))


def read_message(message: Message) -> Parsed:
    if message.get_content_type() in _ENCRYPTED_TYPES:
        raise Unreadable("The email is encrypted or sealed. Open it and save its text as PDF.")
    reader = _Reader()
    sections = tuple(reader.message(message, depth=0))
    return Parsed(sections, _header(message, "Subject"), reader.warning(), tuple(reader.hidden))


def _load(data: bytes) -> Message:
    message = message_from_bytes(data.lstrip())
    if not message.keys():
        # An editor has saved the whole message again, in an encoding of its own.
        message = message_from_bytes(decode(data).lstrip().encode())
    if not any(name in message for name in (*_HEADERS, "Content-Type")):
        raise damaged()
    return message


class _Reader(Parts):
    def __init__(self) -> None:
        super().__init__()
        self._events: set[Block] = set()  # An invitation often comes twice.
        self._attachment_count = 0

    def message(self, message: Message, depth: int) -> Iterator[Section]:
        headers = ((name, _header(message, name)) for name in _HEADERS)
        yield Section("\n".join(f"{name}: {value}" for name, value in headers if value))
        if _header(message, "Bcc"):
            self.hidden.append("hidden recipients (Bcc)")
        for part in _leaves(message):
            kind, name = part.get_content_type(), _words(part.get_filename(""))
            if not name and (kind in _BODY_TYPES or kind.startswith("multipart/")):
                text = tidy(decode(_content(part), part.get_content_charset("")))
                is_page = kind == "text/html"
                yield from to_sections(
                    all_blocks(text, self.hidden) if is_page else text_blocks(text)
                )
            elif kind == "text/calendar" or name.lower().endswith(".ics"):
                events = event_blocks(tidy(decode(_content(part), part.get_content_charset(""))))
                yield from to_sections([event for event in events if event not in self._events])
                self._events.update(events)
                if not events:
                    self.warnings.append("A calendar item that is not an event was not read.")
            elif part.get_content_disposition() == "attachment" or not _is_decoration(part):
                name = name or f"attachment{mimetypes.guess_extension(kind) or ''}"
                try:
                    yield from under(name, self._attachment(part, name, depth + 1))
                except Unreadable as cause:
                    self.note_unread(f"The attachment {name}", cause)

    def _attachment(self, part: Message, name: str, depth: int) -> list[Section]:
        self._attachment_count += 1
        if depth > MAX_DEPTH or self._attachment_count > MAX_ATTACHMENTS:
            raise Unreadable("There are too many attachments, or too many inside one another.")
        if part.is_multipart():
            messages = (_decoded(inner, part) for inner in _children(part))
            return [section for inner in messages for section in self.message(inner, depth)]
        data = _content(part)
        module = parsers.module_for(name, data)
        if module == "eml":
            return list(self.message(_load(data), depth))
        if module in ("plain_text", "sheets.delimited"):
            # The parser is not told the charset, so it gets bytes that cannot be mistaken.
            data = decode(data, part.get_content_charset("")).encode("utf-8-sig")
        return list(self.read(name, data))


def _is_decoration(part: Message) -> bool:
    if part.get_content_maintype() != "image":
        return bool(_DECORATION.fullmatch(part.get_content_type()))
    from knowledge.parsers.image import is_logo_sized  # its libraries load only when needed

    return is_logo_sized(_content(part))


def _decoded(inner: Message, holder: Message) -> Message:
    """The standard forbids encoding an attached message, so Python does not decode one."""
    match str(holder.get("Content-Transfer-Encoding", "")).strip().lower():
        case "base64" if not inner.keys():
            return _load(base64.b64decode(_content(inner) + b"=="))
        case "quoted-printable":
            return _load(quopri.decodestring(inner.as_bytes()))
    return inner


def _leaves(part: Message) -> Iterator[Message]:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part
        return
    children = _children(part)
    if part.get_content_subtype() == "alternative":
        # The last version is the richest, and the only one to keep the shape of tables.
        invitations = [child for child in children if child.get_content_type() == "text/calendar"]
        children = [child for child in children if _has_body(child)][-1:] + invitations
    for child in children:
        yield from _leaves(child)


def _has_body(part: Message) -> bool:
    return any(
        one.get_content_type() in _BODY_TYPES and _content(one).strip() for one in part.walk()
    )


def _children(part: Message) -> list[Message]:
    return [child for child in part.get_payload() if isinstance(child, Message)]


def _content(part: Message) -> bytes:
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def _header(message: Message, name: str) -> str:
    values = (value for key, value in message.raw_items() if key.lower() == name.lower())
    return ", ".join(map(_words, values))


def _words(header: str) -> str:
    """Decodes both the standard form of non-ASCII headers and the raw bytes that some send."""
    raw = " ".join(header.split()).encode(errors="surrogateescape")
    try:
        pieces = decode_header(raw.decode("latin-1"))
        text = "".join(
            decode(piece if isinstance(piece, bytes) else piece.encode("latin-1"), charset or "")
            for piece, charset in pieces
        )
    except (HeaderParseError, Unreadable):
        return raw.decode(errors="replace")
    return " ".join(tidy(text).split())
