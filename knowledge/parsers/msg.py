"""Outlook's messages, rebuilt as ordinary email and then read as that."""

import io
from base64 import b64encode
from email import message_from_bytes
from email.message import Message
from email.utils import format_datetime

from compressed_rtf import decompress
from olefile import OleFileIO
from oxmsg.attachment import Attachment
from oxmsg.properties import Properties
from oxmsg.recipient import Recipient
from oxmsg.storage import Storage

from knowledge.parsers.decoding import decode
from knowledge.parsers.eml import read_message
from knowledge.parsers.types import Parsed

# The numbers of properties, from [MS-OXPROPS].
_CLASS, _SUBJECT, _SENT, _NAME = 0x001A, 0x0037, 0x0039, 0x3001
_SENDER, _SENDER_ADDRESS, _SENDER_SMTP_ADDRESS = 0x0C1A, 0x0C1F, 0x5D01
_STARTS, _ENDS, _RECIPIENT_KIND = 0x0060, 0x0061, 0x0C15
_TEXT, _RTF, _HTML, _SHORT_FILENAME = 0x1000, 0x1009, 0x1013, 0x3704
_CONTENT_ID, _METHOD, _AS_MESSAGE = 0x3712, 0x3705, 5
_RECIPIENTS = {1: "To", 2: "Cc", 3: "Bcc"}
_INNER_MESSAGE = "__substg1.0_3701000D"
_HEADER_BYTES, _INNER_HEADER_BYTES = 32, 24
_ONLY_EMAIL = (
    "This Outlook item is not an email. Fields of its own, such as a meeting's place or a "
    "contact's telephone number, were not read."
)


def parse(data: bytes) -> Parsed:
    with OleFileIO(io.BytesIO(data)) as streams:
        storage = Storage.from_ole(streams)
    parsed = read_message(_message(storage, _HEADER_BYTES))
    kind = Properties(storage, _HEADER_BYTES).str_prop_value(_CLASS) or "IPM.Note"
    if "ipm.note" in kind.lower():
        return parsed
    return Parsed(parsed.sections, parsed.title, f"{_ONLY_EMAIL} {parsed.warning}", parsed.hidden)


def _message(storage: Storage, header_bytes: int) -> Message:
    fields = Properties(storage, header_bytes)
    message = Message()
    message.set_type("multipart/mixed")
    address = fields.str_prop_value(_SENDER_SMTP_ADDRESS) or fields.str_prop_value(_SENDER_ADDRESS)
    message["From"] = _person(fields.str_prop_value(_SENDER) or "", address or "")
    for recipient in map(Recipient, storage.iter_recipient_storages()):
        kind = (recipient.properties.int_prop_value(_RECIPIENT_KIND) or 1) & 0xF
        message[_RECIPIENTS.get(kind, "To")] = _person(recipient.name, recipient.email_address)
    if sent := fields.date_prop_value(_SENT):
        message["Date"] = format_datetime(sent)
    message["Subject"] = (fields.str_prop_value(_SUBJECT) or "").strip("\0")
    message.attach(_body(fields))
    for label, field in (("Starts", _STARTS), ("Ends", _ENDS)):
        if time := fields.date_prop_value(field):
            message.attach(_part(f"{label}: {time:%Y-%m-%d %H:%M} UTC".encode(), "text/plain"))
    for attached in storage.iter_attachment_storages():
        message.attach(_attachment(attached))
    return message


def _person(name: str, address: str) -> str:
    """Inside an organisation the address can be a path in its directory, which says nothing."""
    name, address = name.strip("\0 "), address.strip("\0 ")
    return f"{name} <{address}>".lstrip() if "@" in address and address != name else name


def _body(fields: Properties) -> Message:
    if page := fields.binary_prop_value(_HTML):
        return _part(decode(page, fields.body_encoding).encode(), "text/html")
    if text := fields.str_prop_value(_HTML):
        return _part(text.encode(), "text/html")
    text = (fields.str_prop_value(_TEXT) or "").strip("\0")
    if not text.strip() and (rich := fields.binary_prop_value(_RTF)):
        return _part(decompress(rich), "application/rtf", "message.rtf")
    return _part(text.encode(), "text/plain")


def _attachment(storage: Storage) -> Message:
    attached = Attachment(storage)
    others = map(attached.properties.str_prop_value, (_SHORT_FILENAME, _NAME))
    name = (attached.file_name or next(filter(None, others), "attachment")).strip("\0")
    for inner in storage.storages:
        if (
            inner.name == _INNER_MESSAGE
            and attached.properties.int_prop_value(_METHOD) == _AS_MESSAGE
        ):
            holder = Message()
            holder.set_type("message/rfc822")
            holder.add_header("Content-Disposition", "attachment", filename=name)
            holder.attach(_message(inner, _INNER_HEADER_BYTES))
            return holder
    kind = (attached.mime_type or "").strip("\0").lower()
    if kind.startswith("image/") and attached.properties.str_prop_value(_CONTENT_ID):
        return _part(attached.file_bytes or b"", kind, name, "inline")
    if kind == "multipart/signed":
        return message_from_bytes(attached.file_bytes or b"")
    return _part(attached.file_bytes or b"", "application/octet-stream", name)


def _part(content: bytes, kind: str, name: str = "", disposition: str = "attachment") -> Message:
    part = Message()
    part["Content-Type"] = f"{kind}; charset=utf-8" if kind.startswith("text/") else kind
    if name:
        part.add_header("Content-Disposition", disposition, filename=name)
    part["Content-Transfer-Encoding"] = "base64"
    part.set_payload(b64encode(content).decode())
    return part
