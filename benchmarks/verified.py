"""Whether verified answers come first when they should, and stay out of the way when not.

VERIFIED is a JSON file: {"verified": [{question, answer, asked: [[message, ...]], related:
[[conversation, turn]]}]}. Each list in `asked` is a conversation whose last message asks for that
answer. `related` names the turns of the suite that it does bear on. No chat model is used.
"""

import json
from pathlib import Path
from uuid import UUID

from benchmarks.store import opened_store, options


def main():
    parser = options(__doc__)
    parser.add_argument("suite", type=Path, help="a conversation suite")
    parser.add_argument("verified", type=Path)
    arguments = parser.parse_args()
    suite, listed = arguments.suite.absolute(), json.loads(arguments.verified.read_text())
    with opened_store(arguments.profile):
        measure(suite, listed["verified"])


def measure(file, listed):
    from django.core.management import call_command

    from conversations.evaluation.conversation.suite import load_suite
    from conversations.evaluation.progress import work_through
    from knowledge.ingestion.uploads import let_uploads_pass
    from knowledge.library.verified import verify
    from ragchat.accounts.users import add_user, new_user

    suite, staff = load_suite(file), add_user(new_user("staff"), "staff")
    call_command("ingest", suite.documents, verbosity=0)
    ids = [verify(each["question"], each["answer"], staff) for each in listed]
    let_uploads_pass()

    asked = [(pk, said) for pk, each in zip(ids, listed, strict=True) for said in each["asked"]]
    held = work_through("Wordings", lambda each: converse(staff, each[1]), asked)
    ends = [(pk, said, *its[-1]) for (pk, said), its in zip(asked, held, strict=True)]
    missed = [said for pk, said, first, _ in ends if first != pk]
    answered = sum(quoted[:1] == [pk] for pk, _, _, quoted in ends)

    questions = [[case.question for case in cases] for cases in suite.conversations]
    held = work_through("The suite", lambda said: converse(staff, said), questions)
    quoted = [sources for turns in held for _, sources in turns]
    led = sum(first in ids for turns in held for first, _ in turns)
    related = {(pk, *t) for pk, each in zip(ids, listed, strict=True) for t in each["related"]}
    intruding = [
        case.question
        for case, sources in zip(suite.cases, quoted, strict=True)
        if any(pk in ids and (pk, case.conversation, case.turn) not in related for pk in sources)
    ]
    unrelated = len(quoted) - len({tuple(turn) for _, *turn in related})
    print(*(f"Missed: {each}" for each in missed), sep="\n")
    print(*(f"Intruded on: {each}" for each in intruding), sep="\n")
    print(f"Of {len(asked)} wordings: first for {len(asked) - len(missed)}, quoted for {answered}")
    print(f"Quoted for {len(intruding)} of {unrelated} unrelated turns")
    print(f"First for {led} of all {len(quoted)} turns")


async def converse(user, messages):
    """For each, the document that a model would be given first, and those that are quoted."""
    from conversations.answering import running
    from conversations.history.conversations import start_conversation
    from ragchat.base.threads import in_thread

    conversation, quoted = await in_thread(start_conversation, user), []
    for message in messages:
        answer_id = await running.ask(user, conversation.pk, message)
        answer = await running.ended_answer(conversation.pk, answer_id)
        quoted.append(await in_thread(documents_of, answer))
    return quoted


def documents_of(answer):
    found = answer.trace.figures.get("passages")
    first = UUID(found[0]["document"]) if found else None
    return first, list(answer.sources.values_list("document", flat=True))


if __name__ == "__main__":
    main()
