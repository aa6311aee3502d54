"""Mangled documents, backups and frames are read or clearly refused. See also tests/imports.

FUZZ_ROUNDS makes a longer run.
"""

import io
import json
import os
import random
import re
from collections import Counter
from contextlib import suppress
from uuid import uuid4
from zipfile import ZipFile, is_zipfile

import pytest
from django.apps import apps
from django.core.management import CommandError
from django.db import DatabaseError, connection, transaction

from conversations.doors.socket.frames import BadFrame, read_frame
from knowledge.parsers import as_text, parse
from knowledge.parsers.types import Unreadable
from ragchat.backup import tables as backup_tables
from ragchat.backup.archive import open_backup, table_member
from ragchat.base.errors import Refusal
from ragchat.base.text import clean_text
from tests import sample_files as samples
from tests.backup.conftest import back_up, restore  # noqa: F401
from tests.backup.stores import altered, contents
from tests.imports.test_any_input import ODD, mutated
from tests.limits.effort import seconds_for
from tests.parsers.compound_files import make_compound, make_doc, outlook_item
from tests.parsers.test_epub import BOOK

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 500))
NUMBERS = [b"0", b"-1", b"65536", b"999999999", b"9" * 40, b"1e999", b""]
PAGE = (
    "<html><title>Fees</title><h1>Fees</h1><ol start='3'><li>One<sup>2</sup></li></ol><table><tr>"
    "<th colspan='2'>A</th></tr><tr><td rowspan='2'>1</td><td>2</td></tr></table><pre>x</pre>"
)
CELL = "<tc><tcPr><gridSpan val='2'/></tcPr><p><r><t>5 kg</t></r></p></tc>"
OPEN_TABLE = (
    "<table name='A'><table-row number-rows-repeated='2'><table-cell number-columns-spanned='2' "
    "number-columns-repeated='2'><p>Fee<s c='2'/>5</p></table-cell></table-row></table>"
)
DOCUMENTS = {
    "txt": lambda: b"Fees\n====\n\n1. A fee is 5 euros, and\nis due.\n\nName   Fee\nBo     5\n",
    "md": lambda: b"---\ntitle: A\n---\n# Fees\n\n1. [a](b)[^1]\n\n|a|b|\n|-|-|\n|1|2|\n\n[^1]: d",
    "rst": lambda: b"Fees\n====\n\n.. note:: Due `soon <a>`_\n\n* 5 euros\n",
    "html": PAGE.encode,
    "xml": lambda: b"<?xml version='1.0'?><fees year='2024'><fee id='1'>5</fee><fee/></fees>",
    "json": lambda: b'{"fees": [{"name": "Bo", "fee": 5, "tags": ["a", null]}]}',
    "csv": lambda: b'Name,Fee,Due\nBo,5,2024-03-01\n"Al, B",6.5,bo@a.example\n',
    "vtt": lambda: b"WEBVTT\n\n1\n00:01.000 --> 00:02.000\n<v Bo>It is 5 euros.\n",
    "rtf": lambda: (
        rb"{\rtf1\ansicpg1252{\fonttbl{\f0\fcharset0 A;}}\uc1\u233e\'e9 {\super 2}\par"
        rb"\trowd\cellx100\intbl Fee\cell 5\cell\row{\v hidden}\bin2 ab}"
    ),
    "eml": lambda: (
        (
            b"From: bo@a.example\nDate: 1 Mar 2024 10:00 +0100\nSubject: =?utf-8?q?Fees?=\n"
            b"Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n%b\n"
            b"--b\n"
            b"Content-Type: text/calendar\n\nBEGIN:VEVENT\nDTSTART:20240301T100000Z\n--b--"
        )
        % PAGE.encode()
    ),
    "docx": lambda: samples.make_docx(f"<p><r><t>Fees</t></r></p><tbl><tr>{CELL * 2}</tr></tbl>"),
    "odt": lambda: samples.make_open_document("text", f"<h outline-level='1'>A</h>{OPEN_TABLE}"),
    "ods": lambda: samples.make_open_document("spreadsheet", OPEN_TABLE),
    "xlsx": lambda: samples.make_workbook("Fee 5", "Pay 9"),
    "epub": lambda: samples.make_zip(BOOK),
    "zip": lambda: samples.make_zip({"a.txt": "A fee is 5 euros.", "b/c.html": PAGE}),
    "pdf": lambda: samples.make_pdf(["A fee is 5 euros. " * 9, "It is due."]),
    "doc": lambda: make_doc((b"A fee is 5 euros.", b"")),
    "msg": lambda: make_compound(outlook_item({0x37: "Fees", 0x1000: "It is 5 euros."}, 32)),
}


def mangled(content, chance):
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(content))
        end, numbers = start + chance.randint(1, 30), list(re.finditer(rb"\d+", content))
        kind = chance.choice(["number", "bytes", "repeat", "cut"])
        if kind == "number" and numbers:
            (start, end), new = chance.choice(numbers).span(), chance.choice(NUMBERS)
        elif kind == "repeat":
            new = content[start:end] * chance.choice([2, 2, 50, 1000])
        else:
            end, new = (end, b"") if kind == "cut" else (start + 1, chance.randbytes(1))
        content = content[:start] + new + content[end:]
    return content


def mangled_within(content, chance):
    """Most changes to a zip itself would only fail its checksum."""
    if not is_zipfile(io.BytesIO(content)) or chance.random() < 0.1:
        return mangled(content, chance)
    with ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = chance.choice(sorted(members))
    return samples.make_zip(members | {name: mangled(members[name], chance)})


@pytest.mark.parametrize("extension", DOCUMENTS)
def test_a_document(extension):
    name, content = f"a.{extension}", DOCUMENTS[extension]()
    assert parse(name, content).sections

    def read(data):
        with suppress(Unreadable):
            text = as_text(parse(name, data))
            assert text == clean_text(text) and len(text) < 5_000_000

    for seed in range(ROUNDS // 10):
        data = mangled_within(content, random.Random(seed))
        assert seconds_for(read, data, at_most=5) < 5, seed


def test_a_very_wide_table():
    row = ",".join(["Fee"] * 60_000)
    assert seconds_for(parse, "a.csv", f"{row}\n{row}\n".encode(), at_most=5) < 5


def test_a_frame():
    kinds, outcomes = ["ask", "edit", "stop", "resume", "retry", "show"], Counter()
    for seed in range(ROUNDS * 4):
        chance = random.Random(seed)
        frame = {"type": chance.choice(kinds), "turn": str(uuid4()), "content": "Hi", "offset": 1}
        frame[chance.choice([*frame, "client_id"])] = chance.choice([*ODD, *kinds, "\ud83d"])
        text = json.dumps(mutated(frame, chance, kinds)).encode()
        try:
            read_frame((mangled(text, chance) if seed % 2 else text).decode(errors="replace"))
            outcomes["read"] += 1
        except BadFrame:
            outcomes["refused"] += 1
    assert min(outcomes["read"], outcomes["refused"]) > ROUNDS / 4


def test_a_backups_file(back_up, tmp_path):  # noqa: F811
    content, file, refused = back_up().read_bytes(), tmp_path / "mangled.zip", 0
    for seed in range(ROUNDS // 2):
        file.write_bytes(mangled(content, random.Random(seed)))
        try:
            with open_backup(file):
                pass
        except Refusal:
            refused += 1
    assert refused > ROUNDS / 4


def test_a_backups_rows(member, shop, back_up):  # noqa: F811
    """Only with the errors that a restore reports, and undoes."""
    member.ask(member.start(), "How long does a refund take?")
    with open_backup(back_up()) as (archive, manifest):
        held = {k: archive.read(table_member(k)) for k, v in manifest.tables.items() if v.rows}
    models, loaded = {m._meta.label: m for m in backup_tables.stored_models(apps)}, 0
    for seed in range(ROUNDS):
        chance = random.Random(seed)
        label = chance.choice(sorted(held))
        first, *rest = held[label].splitlines()
        row = json.loads(first)
        row[chance.randrange(len(row))] = chance.choice(ODD)
        first = json.dumps(row).encode() if seed % 2 else mangled(first, chance)
        with suppress(DatabaseError, *backup_tables.UNFIT), transaction.atomic():
            connection.cursor().execute(f'DELETE FROM "{models[label]._meta.db_table}"')
            backup_tables.load(models[label], manifest.tables[label], [first, *rest])
            loaded += 1
            transaction.set_rollback(True)
    assert 0 < loaded < ROUNDS


@pytest.mark.slow
def test_what_a_backup_holds(member, back_up, restore, tmp_path):  # noqa: F811
    """Each is refused, or gets as far as asking."""
    member.ask(member.start(), "Hello")
    backup = back_up()
    tables, asked = [name for name, rows in contents(backup).items() if rows], 0
    for seed in range(ROUNDS // 10):
        chance = random.Random(seed)

        def change(content, chance=chance):
            if content.startswith(b"[") or chance.random() < 0.3:
                return mangled(content, chance)
            manifest = json.loads(content)
            manifest[chance.choice(sorted(manifest))] = chance.choice([*ODD, [1], ["a"], {"a": 1}])
            return json.dumps(manifest)

        name = "manifest.json" if seed % 2 else chance.choice(tables)
        with pytest.raises((Refusal, CommandError)) as refusal:
            restore(altered(backup, tmp_path / "mangled.zip", name, change), "no\n")
        asked += "damaged" not in str(refusal.value)
    assert asked
