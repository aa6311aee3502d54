import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from knowledge.parsers import as_text, isolation, parse, tesseract
from knowledge.parsers.isolation import parse_isolated
from knowledge.parsers.types import Unreadable
from tests.parsers.test_pdf import LEAVE, MEALS, new_pdf, read, write
from tests.sample_files import make_picture, make_scan
from tests.support.services import wait_until

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Needs /proc.")


@pytest.fixture
def installed(find_program):
    find_program("tesseract")


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Installs a Tesseract that runs this shell code for each page."""

    def install(code):
        program = tmp_path / "tesseract"
        listing = 'if [ "$1" = --list-langs ]; then printf "List\\ndeu\\neng\\nosd\\n"; exit; fi'
        program.write_text(f"#!/bin/sh\n{listing}\n{code}\n")
        program.chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    isolation.stop_idle_children()
    yield install
    isolation.stop_idle_children()


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def mixed_pdf():
    document = new_pdf()
    write(document, MEALS)
    document.add_page()
    document.image(make_picture(LEAVE), x=0, y=0, w=210, h=200)
    document.text(10, 290, "Envelope 7F3A-0091, signed by all parties on the third of May")
    return document


def has_ended(pid):
    stat = Path(f"/proc/{pid}/stat")
    return not stat.exists() or stat.read_text().rpartition(") ")[2].startswith("Z")


def test_a_scan_is_read_page_by_page_with_progress(installed):
    shares = []
    parsed = parse_isolated("a.pdf", make_scan([MEALS, LEAVE]), shares.append)
    assert [(each.text, each.page) for each in parsed.sections] == [(MEALS, 1), (LEAVE, 2)]
    assert parsed.warning.startswith("Pages 1-2 were read by text recognition (OCR)")
    assert list(dict.fromkeys(shares)) == [0, 0.5, 1]


def test_the_scanned_page_of_a_mixed_pdf_is_read_and_its_stamp_only_once(installed):
    parsed = read(mixed_pdf())
    assert LEAVE in as_text(parsed) and as_text(parsed).count("Envelope") == 1
    assert parsed.warning.startswith("Page 2 was read by text recognition")


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_a_picture_is_read_whatever_its_name(installed, kind):
    assert as_text(parse("a.pdf", saved(make_picture(MEALS), kind))) == MEALS


@pytest.mark.parametrize("angle", [2, 90, 180, 270])
def test_a_turned_picture_is_read(installed, angle):
    picture = make_picture(f"{MEALS} {LEAVE}").rotate(angle, Image.BICUBIC, True, fillcolor=255)
    assert as_text(parse("a.png", saved(picture, "PNG"))) == f"{MEALS} {LEAVE}"


def test_transparency_and_deep_greys_do_not_hide_the_text(installed):
    picture = make_picture(MEALS)
    clear = Image.merge("LA", [Image.new("L", picture.size), picture.point(lambda v: 255 - v)])
    deep = picture.convert("I").point(lambda v: v * 200 + 5000).convert("I;16")
    assert [as_text(parse("a.png", saved(each, "PNG"))) for each in (clear, deep)] == [MEALS] * 2


def test_every_page_of_a_tiff_is_read_or_named(installed):
    first, *rest = map(make_picture, [MEALS, "", LEAVE])
    parsed = parse("a.tif", saved(first, "TIFF", save_all=True, append_images=rest))
    assert [(each.text, each.page) for each in parsed.sections] == [(MEALS, 1), (LEAVE, 3)]
    assert "Page 2 was not read" in parsed.warning


def test_a_picture_without_text_is_refused(installed):
    with pytest.raises(Unreadable, match="found no text"):
        parse("a.png", saved(make_picture(""), "PNG"))


def test_without_tesseract_the_remedy_and_the_missing_pages_are_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    for name, data in {
        "a.pdf": make_scan([MEALS]),
        "a.png": saved(make_picture(""), "PNG"),
    }.items():
        with pytest.raises(Unreadable, match="apt install tesseract-ocr"):
            parse(name, data)
    warning = read(mixed_pdf()).warning
    assert warning.startswith("Page 2 was not read") and "apt install" in warning


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("start", [b"", b"II*\0\n", b"\x89PNG\r\n"])
def test_a_list_of_paths_never_reaches_tesseract(stand_in, tmp_path, start):
    stand_in(f"touch {tmp_path}/ran")
    make_picture(MEALS).save(tmp_path / "other.png")
    with pytest.raises(Unreadable, match="damaged"):
        parse("a.png", start + f"{tmp_path}/other.png\n".encode())
    assert not (tmp_path / "ran").exists()


def test_tesseract_gets_every_language_one_thread_and_the_lowest_priority(stand_in, tmp_path):
    stand_in(f'echo "$(nice) $OMP_THREAD_LIMIT $*" > {tmp_path}/ran; echo "<html/>"')
    read(mixed_pdf())
    assert (tmp_path / "ran").read_text().startswith("19 1 stdin stdout --psm 1 -l eng+deu ")


@pytest.mark.parametrize("code", ["exit 1", "exec sleep 60"])
def test_a_page_on_which_tesseract_fails_is_named(stand_in, monkeypatch, code):
    stand_in(code)
    monkeypatch.setattr(tesseract, "PAGE_SECONDS", 0.3)
    assert read(mixed_pdf()).warning.startswith("Page 2 was not read, because text recognition")


def test_a_scan_has_its_own_time_limit(stand_in, monkeypatch):
    stand_in("sleep 0.5; exit 1")
    monkeypatch.setattr(isolation, "MAX_SECONDS", 3)
    with pytest.raises(Unreadable, match=r"\(OCR\) failed"):
        parse_isolated("a.pdf", make_scan([""] * 7))
    monkeypatch.setattr(isolation, "MAX_OCR_SECONDS", 0.1)
    with pytest.raises(Unreadable, match=r"took longer than .* hours"):
        parse_isolated("a.pdf", make_scan([""]))


@linux_only
def test_tesseract_ends_with_a_parser_that_is_stopped(stand_in, tmp_path, monkeypatch):
    stand_in(f"echo $$ > {tmp_path}/pid; exec sleep 60")
    monkeypatch.setattr(isolation, "MAX_SECONDS", 3)
    with pytest.raises(Unreadable, match="took longer"):
        parse_isolated("a.pdf", make_scan([""]))
    wait_until(lambda: has_ended(int((tmp_path / "pid").read_text())), 5)


@linux_only
def test_tesseract_ends_with_a_server_that_is_killed(stand_in, tmp_path):
    pid, scan = tmp_path / "pid", tmp_path / "a.pdf"
    stand_in(f"echo $$ > {pid}; exec sleep 60")
    scan.write_bytes(make_scan([""]))
    with subprocess.Popen([sys.executable, "-m", "ragchat", "extract", scan]) as server:
        wait_until(lambda: pid.exists() and pid.read_text(), 20)
        server.kill()
    wait_until(lambda: has_ended(int(pid.read_text())), 5)
