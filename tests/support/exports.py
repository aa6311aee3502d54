"""A person's export, fetched from outside and opened."""

import io
import json
import zipfile


class Export:
    def __init__(self, content):
        self.content = content
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            self.files = {name: archive.read(name).decode() for name in archive.namelist()}
        self.text = "\n".join(self.files.values())

    def rows(self, table):
        return json.loads(self.files[f"data/{table}.json"])


def export_of(client):
    response = client.get("me/export/")
    assert response.status_code == 200, response.text
    return Export(response.content)
