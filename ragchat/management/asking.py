import sys

from ragchat.base.errors import Refusal


def confirm(question: str, answered: bool) -> None:
    """`answered` is the command's --yes."""
    if answered:
        return
    print(f"{question} Type yes to go on: ", end="", flush=True)
    answer = sys.stdin.readline()
    if not sys.stdin.isatty():
        print()
    if answer.strip().lower() not in ("yes", "y"):
        raise Refusal("Nothing was changed. Answer yes, or give --yes.")
