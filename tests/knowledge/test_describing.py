import pytest
from django.core.management import call_command
from django.core.management.commands import migrate

from knowledge.ingestion.describing import date_of, language_of
from knowledge.models import Edition

GERMAN = "Die Kündigungsfrist beträgt drei Monate zum Monatsende und gilt für alle Beschäftigten."


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Refunds are paid within nine days of the parcel reaching us.", "en"),
        (GERMAN, "de"),
        ("倉庫の鍵は守衛室で借りてください。", "ja"),
        ("Hello World", ""),
        ("Date: 2026-01-05\n\nStatus: Project Heron is being scoped.", ""),
        ("Name: Søren Novák; Amount: 12; Status: paid\n" * 50, ""),
    ],
)
def test_a_language_is_named_only_where_there_is_enough_prose(text, language):
    assert language_of([text]) == language


@pytest.mark.both_profiles
def test_editions_from_an_earlier_release_are_described_as_new_ones_are(add_documents):
    add_documents({"handbuch-2026.txt": f"{GERMAN}\n\n" * 200})
    described = Edition.objects.values_list("language", "dated", "length")
    before = described.get()
    assert before[:2] == ("de", "2026") and before[2] > 20
    for target in (["knowledge", "0007"], []):
        call_command(migrate.Command(), *target, verbosity=0, skip_checks=True)
    assert described.get() == before


@pytest.mark.parametrize(
    ("filename", "opening", "date"),
    [
        ("policy-2023.md", "Mileage", "2023"),
        ("policy-2023.md", "In force from 5 March 2023", "2023-03-05"),
        ("update.md", "Date: 2026-01-05", "2026-01-05"),
        ("minutes_Nov_2025.docx", "Present: all", "2025-11"),
        ("notes.txt", "Stand: 03.04.2024", "2024"),
        ("v2.md", "Replaces that of March 2019\nEffective January 2026", "2026-01"),
        ("v1.md", "Next review: March 2099\nIssued May 2020", "2020-05"),
        ("odd.md", "\u017fep 2024", ""),
        ("TR2000.txt", "The firm was founded in 1998.", ""),
        ("staff.csv", "Name: Ada; Started: 2019-04-01", ""),
    ],
)
def test_a_document_is_dated_by_its_name_or_its_opening(filename, opening, date):
    assert date_of(filename, "", [opening]) == date
