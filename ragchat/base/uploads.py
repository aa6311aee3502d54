"""Django would put a large request, and then each file in it, on the disk as they are."""

from typing import IO, Any

from django.core.exceptions import RequestAborted
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler
from django.core.handlers.asgi import ASGIHandler

from ragchat.base.spool import new_spool


class SpoolingHandler(ASGIHandler):
    async def read_body(self, receive: Any) -> IO[bytes]:
        body, has_more = new_spool(), True
        while has_more:
            message = await receive()
            if message["type"] == "http.disconnect":
                body.close()
                raise RequestAborted
            body.write(message.get("body", b""))
            has_more = message.get("more_body", False)
        body.seek(0)
        return body


class SpooledUploads(FileUploadHandler):
    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.file = new_spool()

    def receive_data_chunk(self, raw_data: bytes, start: int) -> None:
        self.file.write(raw_data)

    def file_complete(self, file_size: int) -> "UploadedFile[bytes]":
        self.file.seek(0)
        return UploadedFile(self.file, self.file_name, self.content_type, file_size, self.charset)
