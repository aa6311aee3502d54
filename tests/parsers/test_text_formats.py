"""XML, reStructuredText and transcripts."""

import pytest

from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Unreadable


def text(name, source):
    return as_text(parse(name, source.encode()))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (
            '<r><i id="1"><n>Tea</n></i><i id="2"><n>Ale</n></i></r>',
            "# r\n\nid: 1; n: Tea\nid: 2; n: Ale",
        ),
        ('<r><price unit="EUR">5</price></r>', "price: 5; price.unit: EUR"),
        ("<p>Ask <b>first</b>.</p>", "p: Ask first."),
        ("<r><a><b>1</b></a></r>", "a.b: 1"),
    ],
)
def test_xml_values_keep_their_names(source, expected):
    assert text("a.xml", source) == expected


@pytest.mark.parametrize("encoding", ["utf-16", "shift_jis"])
def test_xml_is_read_in_the_encoding_that_it_declares(encoding):
    source = f'<?xml version="1.0" encoding="{encoding}"?><a>東京</a>'
    assert as_text(parse("a.xml", source.encode(encoding))) == "a: 東京"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("<a>\n<b></a>", "line 2"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "entities"),
        ('<?mso-application progid="Excel.Sheet"?><Workbook/>', "office document"),
    ],
)
def test_xml_that_cannot_be_read_is_refused_with_its_cause(source, cause):
    with pytest.raises(Unreadable, match=cause):
        text("a.xml", source)


def test_rst_keeps_headings_tables_and_directives_that_are_not_known():
    source = "Fees\n====\n\n=== ===\nA   B\n=== ===\nx   1\n=== ===\n\n.. deprecated:: Ask Ann\n"
    assert text("a.rst", source) == "# Fees\n\nA: x; B: 1\n\n.. deprecated:: Ask Ann"


@pytest.mark.parametrize(
    "directive", ["include:: {}", "raw:: html\n   :file: {}", "csv-table::\n   :file: {}"]
)
def test_rst_reads_no_other_file(tmp_path, directive):
    (other := tmp_path / "other.txt").write_text("Secret")
    parsed = parse("a.rst", f"Hello\n\n.. {directive.format(other)}\n".encode())
    assert "Secret" not in as_text(parsed) and "not read" in parsed.warning


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.xml", "<a>Seen<!-- Secret --></a>"),
        ("a.rst", "Seen\n\n.. Secret\n"),
        ("a.vtt", "WEBVTT\n\n00:01.000 --> 00:02.000\nSeen\n\nNOTE\nSecret"),
    ],
)
def test_comments_are_left_out_and_named(name, source):
    parsed = parse(name, source.encode())
    assert parsed.hidden == ("comments",) and "Secret" not in as_text(parsed)


@pytest.mark.parametrize(
    ("name", "cues"),
    [
        (
            "a.vtt",
            ["<v Ann Lee>We open</v>", "<v Ann Lee>in <i>May</i>.", "<v.loud Bo>R&amp;D\n12"],
        ),
        ("a.srt", ["Ann Lee: We open", "Ann Lee: in May.", "Bo: R&D\n12"]),
    ],
)
def test_a_transcript_has_a_paragraph_for_each_turn(name, cues):
    source = "WEBVTT\n\n" * name.endswith("vtt") + "\n\n".join(
        f"{n}\n00:00:0{n},000 --> 00:00:09,000\n{cue}" for n, cue in enumerate(cues, 1)
    )
    assert text(name, source) == "[00:00:01] Ann Lee: We open in May.\n\n[00:00:03] Bo: R&D 12"


def test_a_long_turn_names_its_speaker_again():
    cues = (f"00:{n:02}.000 --> 00:59.000\n<v Ann>This is point {n} of many.\n" for n in range(50))
    paragraphs = text("a.vtt", "WEBVTT\n\n" + "\n".join(cues)).split("\n\n")
    assert len(paragraphs) > 2 and all("] Ann: " in paragraph for paragraph in paragraphs)
