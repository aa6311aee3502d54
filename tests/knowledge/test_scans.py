import pytest
from django.core.management import call_command
from PIL import Image

from knowledge.models import Document
from ragchat.base.jobs import Claim
from tests.sample_files import make_scan

PAGES = ["The boiler is serviced every March by the caretaker.", "Bins are emptied on Tuesday."]


@pytest.fixture(autouse=True)
def installed(find_program):
    find_program("tesseract")


def test_a_scan_shows_its_progress_and_becomes_searchable(staff, monkeypatch):
    shown, save = [], Claim.save

    def watch(claim, **progress):
        save(claim, **progress)
        shown.append(Document.objects.get().progress)

    monkeypatch.setattr(Claim, "save", watch)
    document = staff.add("scan.pdf", make_scan(PAGES))
    assert list(dict.fromkeys(shown)) == [0, 45, 90]
    assert document["progress"] == 100 and "OCR" in document["warning"]
    assert "March" in staff.search("When is the boiler serviced?")[0]["text"]


def test_an_attached_scan_is_read(member):
    attachment = member.attach(member.start(), "scan.pdf", make_scan(PAGES))
    assert attachment["status"] == "ready" and "OCR" in attachment["warning"]


def test_a_logo_in_a_folder_does_not_fail_the_command(store, tmp_path, capsys):
    Image.new("RGB", (60, 60), "teal").save(tmp_path / "logo.png")
    (tmp_path / "bins.txt").write_text(PAGES[1])
    call_command("ingest", tmp_path)
    assert capsys.readouterr().out.endswith("1 ready, 1 skipped\n")
