"""How many of a model's answers to a suite are marked: as written, and with one thing altered."""

import random
import time
from pathlib import Path
from unittest.mock import patch

from benchmarks.store import opened_store, options

_PATIENT = {"RAGCHAT_MODEL_SILENCE_SECONDS": "3000", "RAGCHAT_MODEL_DEADLINE_SECONDS": "3000"}


def main():
    parser = options(__doc__)
    parser.add_argument("suite", type=Path, help="a conversation suite")
    parser.add_argument("--model", required=True, metavar="URL")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--at-once", type=int, default=2)
    arguments = parser.parse_args()
    suite = arguments.suite.absolute()
    with opened_store(arguments.profile, OPENAI_BASE_URL=arguments.model, **_PATIENT):
        measure(answers_to(suite, arguments.at_once), arguments.seeds)


def answers_to(file, at_once):
    """Each with all that its model was given."""
    from conversations.answering import checking
    from conversations.evaluation.conversation.asking import run_suite
    from conversations.evaluation.conversation.suite import load_suite

    with patch.object(checking, "doubts_about", wraps=checking.doubts_about) as watched:
        run_suite(load_suite(file), at_once)
    return [call.args for call in watched.call_args_list]


def measure(answers, seeds):
    from benchmarks.altering import altered
    from conversations.history.checking.doubts import doubts_about, unsupported_in

    started = time.process_time()
    marked = [unsupported_in(text, doubts_about(text, given)) for text, given in answers]
    milliseconds = 1000 * (time.process_time() - started) / len(answers)
    caught = []
    for text, given in answers:
        for seed in range(seeds):
            if changed := altered(text, random.Random(f"{seed} {text}")):
                new, at = changed
                doubts = doubts_about(new, given)
                caught.append(any(d.start <= at < d.end and not d.source for d in doubts))
    print(*(f"Marked: {sentence}" for each in marked for sentence in each), sep="\n")
    print(
        f"As written: {sum(map(bool, marked))} of {len(answers)} marked, {milliseconds:.0f} ms each"
    )
    print(f"Altered: {sum(caught)} of {len(caught)} marked in the sentence that was altered")


if __name__ == "__main__":
    main()
