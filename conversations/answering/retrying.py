"""Which answers can be tried again."""

from uuid import UUID

from conversations.memory.reading.commands import Forget, command_in
from conversations.models import Conversation, Turn
from ragchat.base.errors import Conflict, NotFound


def question_to_repeat(conversation: Conversation, answer_id: UUID) -> Turn:
    answer = conversation.turns.filter(pk=answer_id).select_related("parent").first()
    if answer is None:
        raise NotFound("This answer does not exist, or was deleted.")
    question = answer.parent
    if answer.role != Turn.Role.ASSISTANT or question is None or question.role != Turn.Role.USER:
        raise Conflict("Only an answer to a question can be tried again.")
    if answer.off_branch:  # which also keeps a request that is sent twice from acting twice
        raise Conflict("This answer is not on the branch that is shown.")
    # It would erase whatever has been remembered since.
    if isinstance(command_in(question.content), Forget) and answer.status == Turn.Status.COMPLETE:
        raise Conflict("A request to forget is not repeated. Ask it anew if you mean it.")
    if question.forgotten:
        raise Conflict("Some of this question was forgotten, so it is not sent again. Edit it.")
    return question
