"""Words an answer as a chat completion, whole or as a stream of events."""

from typing import Any, Literal

from conversations.doors.completions.annotations import UrlCitationShape, url_citations
from conversations.doors.completions.delivery import Delivery, as_event
from conversations.doors.completions.progress import AboutCompletionShape, Outcome
from conversations.doors.shapes import CitationShape
from ragchat.base.api import Shape


class AnnotationShape(Shape):
    type: Literal["url_citation"]
    url_citation: UrlCitationShape


class ReplyShape(Shape):
    role: Literal["assistant"]
    content: str
    refusal: None
    annotations: list[AnnotationShape]


class ChoiceShape(Shape):
    index: int
    message: ReplyShape
    logprobs: None
    finish_reason: Literal["stop", "length"]


class UsageShape(Shape):
    prompt_tokens: int
    completion_tokens: int
    total_tokens: int


class CompletionShape(Shape):
    id: str
    object: Literal["chat.completion"]
    created: int
    model: str
    choices: list[ChoiceShape]
    usage: UsageShape
    citations: list[CitationShape]
    ragchat: AboutCompletionShape


class Completion(Delivery[CompletionShape]):
    with_usage = False

    def _describe(self, outcome: Outcome, text: str) -> CompletionShape:
        annotations = [
            AnnotationShape(type="url_citation", url_citation=each)
            for each in url_citations(text, outcome.citations, self._links)
        ]
        reply = ReplyShape(role="assistant", content=text, refusal=None, annotations=annotations)
        choice = ChoiceShape(
            index=0,
            message=reply,
            logprobs=None,
            finish_reason="length" if outcome.figures.get("cut_short") else "stop",
        )
        prompt, answer = self._tokens(outcome)
        return CompletionShape(
            **self._head(),
            object="chat.completion",
            choices=[choice],
            usage=UsageShape(
                prompt_tokens=prompt, completion_tokens=answer, total_tokens=prompt + answer
            ),
            citations=list(outcome.citations),
            ragchat=outcome.about,
        )

    def _opening(self) -> str:
        return self._delta({"role": "assistant", "content": ""})

    def _addition(self, text: str) -> str:
        return self._delta({"content": text})

    def _ending(self, whole: CompletionShape) -> str:
        plain = whole.plain()
        (choice,) = plain["choices"]
        delta = {"annotations": choice["message"]["annotations"]}
        added = {"citations": plain["citations"], "ragchat": plain["ragchat"]}
        usage = self._chunk([], usage=plain["usage"]) * self.with_usage
        return self._delta(delta, choice["finish_reason"], **added) + usage + "data: [DONE]\n\n"

    def _failure(self, body: dict[str, Any]) -> str:
        return as_event(body)

    def _head(self) -> dict[str, Any]:
        name = f"chatcmpl-{self._progress.id}"
        return {"id": name, "created": self._created, "model": self._model}

    def _delta(self, delta: dict[str, Any], reason: str | None = None, **more: object) -> str:
        choice = {"index": 0, "delta": delta, "logprobs": None, "finish_reason": reason}
        return self._chunk([choice], **more)

    def _chunk(self, choices: list[dict[str, Any]], **more: object) -> str:
        chunk = {"object": "chat.completion.chunk", "choices": choices}
        return as_event({**self._head(), **chunk, **more})
