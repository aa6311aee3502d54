"""Django would put a large request, and then each file in it, on the disk as they are."""

import io
import os
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from django.core.exceptions import RequestAborted
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.core.handlers.asgi import ASGIHandler

_IN_MEMORY_BYTES = 2**18
_BUFFER_BYTES = 2**16
_BLOCK_BYTES = 16


class SpoolingHandler(ASGIHandler):
    async def read_body(self, receive: Any) -> IO[bytes]:
        body, has_more = new_spool(), True
        while has_more:
            message = await receive()
            if message["type"] == "http.disconnect":
                body.close()
                raise RequestAborted
            body = message.get("spool", body)  # `ragchat serve` has spooled it already
            body.write(message.get("body", b""))
            has_more = message.get("more_body", False)
        body.seek(0)
        return body

    def create_request(self, scope: Any, body_file: IO[bytes]) -> Any:
        """A chunked body states no length, by which Django and DRF decide to read or refuse it."""
        length = (b"content-length", b"%d" % body_file.seek(0, os.SEEK_END))
        body_file.seek(0)
        headers = [*(each for each in scope["headers"] if each[0] != length[0]), length]
        return super().create_request({**scope, "headers": headers}, body_file)


class SpooledUploads(FileUploadHandler):
    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.file = new_spool()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> "UploadedFile[bytes]":
        self.file.seek(0)
        return UploadedFile(self.file, self.file_name, self.content_type, file_size, self.charset)


def new_spool() -> IO[bytes]:
    """Write it once, from start to end. It can then be read in any order."""
    return io.BufferedRandom(_Encrypting(), _BUFFER_BYTES)


class _Encrypting(io.RawIOBase):
    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._key = algorithms.AES(os.urandom(32))

    def write(self, data: Any) -> int:
        return self._file.write(self._crypt(self.tell(), bytes(data)))

    def readinto(self, buffer: Any) -> int:
        data = self._crypt(self.tell(), self._file.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def close(self) -> None:
        self._file.close()
        super().close()

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def _crypt(self, position: int, data: bytes) -> bytes:
        block, within = divmod(position, _BLOCK_BYTES)
        stream = Cipher(self._key, modes.CTR(block.to_bytes(_BLOCK_BYTES))).encryptor()
        stream.update(bytes(within))
        return stream.update(data)
