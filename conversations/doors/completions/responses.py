"""Words an answer in OpenAI's Responses protocol, whole or as a stream of events."""

from typing import Any, Literal

from conversations.doors.completions.annotations import UrlCitationShape, url_citations
from conversations.doors.completions.delivery import Delivery, as_event
from conversations.doors.completions.progress import AboutCompletionShape, Outcome
from conversations.doors.shapes import CitationShape
from ragchat.base.api import Shape


class OutputAnnotationShape(UrlCitationShape):
    type: Literal["url_citation"]


class OutputTextShape(Shape):
    type: Literal["output_text"]
    text: str
    annotations: list[OutputAnnotationShape]


class OutputMessageShape(Shape):
    id: str
    type: Literal["message"]
    role: Literal["assistant"]
    status: Literal["completed", "incomplete"]
    content: list[OutputTextShape]


class ResponseUsageShape(Shape):
    input_tokens: int
    input_tokens_details: dict[str, int]
    output_tokens: int
    output_tokens_details: dict[str, int]
    total_tokens: int


class ResponseShape(Shape):
    id: str
    object: Literal["response"]
    created_at: int
    model: str
    status: Literal["completed", "incomplete"]
    incomplete_details: dict[str, str] | None
    error: None
    store: Literal[False]
    tools: list[str]
    """Always empty"""
    tool_choice: Literal["none"]
    parallel_tool_calls: Literal[False]
    output: list[OutputMessageShape]
    usage: ResponseUsageShape
    citations: list[CitationShape]
    ragchat: AboutCompletionShape


class Response(Delivery[ResponseShape]):
    _events_sent = 0

    def _describe(self, outcome: Outcome, text: str) -> ResponseShape:
        is_cut = outcome.figures.get("cut_short")
        status: Literal["completed", "incomplete"] = "incomplete" if is_cut else "completed"
        annotations = [
            OutputAnnotationShape.of(each, type="url_citation")
            for each in url_citations(text, outcome.citations, self._links)
        ]
        part = OutputTextShape(type="output_text", text=text, annotations=annotations)
        prompt, answer = self._tokens(outcome)
        return ResponseShape(
            **self._head(),
            status=status,
            incomplete_details={"reason": "max_output_tokens"} if is_cut else None,
            output=[OutputMessageShape(**self._message(), status=status, content=[part])],
            usage=ResponseUsageShape(
                input_tokens=prompt,
                input_tokens_details={"cached_tokens": 0, "cache_write_tokens": 0},
                output_tokens=answer,
                output_tokens_details={"reasoning_tokens": 0},
                total_tokens=prompt + answer,
            ),
            citations=list(outcome.citations),
            ragchat=outcome.about,
        )

    def _opening(self) -> str:
        response = {**self._head(), "status": "in_progress", "output": []}
        item = {**self._message(), "status": "in_progress", "content": []}
        part = {"type": "output_text", "text": "", "annotations": []}
        return (
            self._event("response.created", response=response)
            + self._event("response.in_progress", response=response)
            + self._event("response.output_item.added", output_index=0, item=item)
            + self._of_the_text("response.content_part.added", part=part)
        )

    def _addition(self, text: str) -> str:
        return self._of_the_text("response.output_text.delta", delta=text, logprobs=[])

    def _ending(self, whole: ResponseShape) -> str:
        response = whole.plain()
        (item,) = response["output"]
        (part,) = item["content"]
        annotated = "response.output_text.annotation.added"
        return (
            "".join(
                self._of_the_text(annotated, annotation_index=index, annotation=annotation)
                for index, annotation in enumerate(part["annotations"])
            )
            + self._of_the_text("response.output_text.done", text=part["text"], logprobs=[])
            + self._of_the_text("response.content_part.done", part=part)
            + self._event("response.output_item.done", output_index=0, item=item)
            + self._event(f"response.{whole.status}", response=response)
        )

    def _failure(self, body: dict[str, Any]) -> str:
        """Some clients look for the details in the event, and others under `error`."""
        error = body["error"]
        details = {name: error[name] for name in ("code", "message", "param")}
        return self._event("error", error=error, **details)

    def _head(self) -> dict[str, Any]:
        return {
            "id": f"resp_{self._progress.id.hex}",
            "object": "response",
            "created_at": self._created,
            "model": self._model,
            "error": None,
            "store": False,
            "tools": [],
            "tool_choice": "none",
            "parallel_tool_calls": False,
        }

    def _message(self) -> dict[str, Any]:
        return {"id": f"msg_{self._progress.id.hex}", "type": "message", "role": "assistant"}

    def _of_the_text(self, kind: str, **fields: object) -> str:
        place = {"item_id": self._message()["id"], "output_index": 0, "content_index": 0}
        return self._event(kind, **place, **fields)

    def _event(self, kind: str, **fields: object) -> str:
        data = {"type": kind, "sequence_number": self._events_sent, **fields}
        self._events_sent += 1
        return f"event: {kind}\n{as_event(data)}"
