"""A tiny suite over the shop's documents, and the command that runs one."""

import json

from conversations.evaluation.files import find_suite
from conversations.evaluation.kinds import evaluation_of
from conversations.evaluation.progress import AT_ONCE
from tests.support import shop
from tests.support.processes import run_ragchat

CORPUS = [{"id": name, "title": "", "text": text} for name, text in shop.DOCUMENTS.items()]
POLICY = {"question": "What is your return policy?", "gold": ["returns.txt"]}
REFUNDS = {
    "history": [
        {"role": "user", "content": POLICY["question"]},
        {"role": "assistant", "content": shop.DOCUMENTS["returns.txt"]},
    ],
    "question": "How long do refunds take?",
    "gold": ["refunds.txt"],
    "must_contain": ["5 to 7 business days"],
}
OFF_TOPIC = {"question": "Which volcano in Peru erupted last?", "kind": "unanswerable"}


def write_suite(folder, cases=(POLICY, REFUNDS, OFF_TOPIC), corpus=CORPUS, **fields):
    (folder / "corpus.jsonl").write_text("".join(f"{json.dumps(line)}\n" for line in corpus))
    file = folder / "suite.json"
    file.write_text(json.dumps({"corpus": "corpus.jsonl", "cases": cases, **fields}, indent=1))
    return file


def evaluate_here(suite, at_once=AT_ONCE):
    """What the command does in the process that it starts, but on the test's store."""
    evaluation = evaluation_of(find_suite(str(suite)))
    return evaluation.report(evaluation.run(at_once), None, {})


def evaluate(*arguments, **options):
    ran = run_ragchat("evaluate", *arguments, "--json", **options)
    assert ran.returncode == 0, ran.stderr
    return json.loads(ran.stdout)
