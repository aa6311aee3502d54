import json
import unicodedata

import pytest

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Unreadable
from tests.sample_files import SHARED

FOLDER = SHARED / "documents"
if not (FOLDER / "manifest.json").exists():
    pytest.skip("The sample documents are not beside the checkout.", allow_module_level=True)

ENTRIES = [
    entry | {"path": manifest.with_name(entry["file"])}
    for manifest in SHARED.glob("*documents/manifest.json")
    for entry in json.loads(manifest.read_bytes())
]


def comparable(text):
    text = unicodedata.normalize("NFKC", text)
    return " ".join("".join(c for c in text if unicodedata.category(c) != "Cf").split())


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_a_real_document_is_read_or_refused_as_its_manifest_says(entry, find_program):
    data = entry["path"].read_bytes()
    if "needs OCR" in entry.get("reason", ""):
        find_program("tesseract")
        assert "read by text recognition" in parse(entry["file"], data).warning
        return
    if entry["expect"] == "refusal":
        cause = "password" if "Password" in entry["reason"] else "no text"
        with pytest.raises(Unreadable, match=cause):
            parse(entry["file"], data)
        return
    text = comparable(as_text(parse(entry["file"], data)))
    assert [p for p in entry["must_contain"] if comparable(p) not in text] == []
    assert [p for p in entry.get("must_not_contain", []) if comparable(p) in text] == []
