from conversations.answering.questions import Exchange
from conversations.answering.window import Window
from conversations.models import Conversation, Turn
from ragchat.accounts.models import User


def unstored_exchange(user: User, text: str, window: Window) -> Exchange:
    """Its rows are never saved. It has the memory of a conversation that is in no project."""
    conversation = Conversation(owner=user)
    question = Turn(conversation=conversation, owner=user, role=Turn.Role.USER, content=text)
    answer = Turn(conversation=conversation, owner=user, role=Turn.Role.ASSISTANT)
    return Exchange(user, question, answer, window=window)
