"""How each provider is documented, or reported, to differ. None of them was contacted for this."""

import json
from dataclasses import replace
from itertools import pairwise

from tests.scripted_model import Reply, delta_event, error_reply


def calls_in(request):
    return [call for message in request["messages"] for call in message.get("tool_calls", ())]


def unknown_field(request, *names):
    said = {name for message in request["messages"] for name in message}
    return next((name for name in names if name in request or name in said), None)


class Provider:
    """Keeps to the protocol. Whichever it is, its model calls a tool once, and then answers."""

    model, context = "any", 32_768
    query = ""
    bad_key = error_reply(401, "Incorrect API key provided.", code="invalid_api_key")

    def listing(self):
        return [{"id": self.model, "max_model_len": self.context}]

    def objection(self, request):
        return None

    def say(self, text, request):
        return Reply([text[:4], text[4:]])

    def call(self, function):
        text = function["arguments"]
        first = {"id": "call_1", "type": "function", "function": function | {"arguments": ""}}
        pieces = [first, *({"function": {"arguments": part}} for part in (text[:5], text[5:]))]
        events = [delta_event(tool_calls=[{"index": 0, **piece}]) for piece in pieces]
        return Reply(events, finish="tool_calls")

    def play_on(self, server, answer, reading, arguments):
        """`arguments` names the tools that its model would call, and with what."""

        def refusal(request):
            objection = self.objection(request)
            return objection and error_reply(400, objection)

        def reply(request):
            offered = [tool["function"]["name"] for tool in request.get("tools", ())]
            name = next((name for name in offered if name in arguments), None)
            if name and not calls_in(request):
                return self.call({"name": name, "arguments": json.dumps(arguments[name])})
            return self.say(answer, request)

        server.models, server.query = self.listing(), self.query
        server.default = lambda request: refusal(request) or reply(request)
        server.reader = lambda request: refusal(request) or self.say(reading, request)


class Hosted(Provider):
    def listing(self):
        return [{"id": self.model}, {"id": "another"}]


class OpenAI(Hosted):
    model, context = "gpt-5.6", 272_000

    def objection(self, request):
        if "max_tokens" in request:
            return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
        if name := unknown_field(request, "temperature"):
            return f"Unsupported value: '{name}'."
        tools = request.get("tools", ())
        if any("properties" not in tool["function"]["parameters"] for tool in tools):
            return "Invalid schema for function: object schema missing properties."
        if tools and request.get("reasoning_effort") != "none":
            return "To use function tools, set reasoning_effort to 'none'."
        return None


class Azure(OpenAI):
    query = "api-version=2025-04-01-preview"

    def listing(self):
        return error_reply(404)

    def say(self, text, request):
        return Reply([{"choices": [], "prompt_filter_results": []}, text])


class Anthropic(Hosted):
    model, context = "claude-sonnet-4-5", 200_000
    no_credit = error_reply(
        400, "Your credit balance is too low to access the API.", type="invalid_request_error"
    )


class Gemini(Hosted):
    model, context = "gemini-3-pro", 128_000
    bad_key = Reply(
        status=400,
        body=json.dumps([{"error": {"code": 400, "message": "Please pass a valid API key"}}]),
    )
    signature = {"google": {"thought_signature": "c2lnbmVk"}}

    def listing(self):
        return [{"id": f"models/{self.model}"}, {"id": "models/another"}]

    def objection(self, request):
        if request.get("reasoning_effort") == "none":
            return "Budget 0 is invalid. This model only works in thinking mode."
        if any(call.get("extra_content") != self.signature for call in calls_in(request)):
            return "Function call is missing a thought_signature."
        return None

    def call(self, function):
        whole = {"id": "1", "function": function, "extra_content": self.signature}
        return Reply([delta_event(tool_calls=[whole])], finish="stop")


class DeepSeek(Hosted):
    model, context = "deepseek-reasoner", 64_000
    thoughts = (delta_event(reasoning_content="Hm"), delta_event(reasoning_content="m."))

    def objection(self, request):
        calling = [message for message in request["messages"] if "tool_calls" in message]
        if any(message.get("reasoning_content") != "Hmm." for message in calling):
            return "The reasoning_content in the thinking mode must be passed back to the API."
        return None

    def say(self, text, request):
        return Reply([*self.thoughts, text])

    def call(self, function):
        reply = super().call(function)
        return replace(reply, chunks=[*self.thoughts, *reply.chunks])


class Mistral(Provider):
    model, context = "magistral-medium-2509", 131_072

    def listing(self):
        return [{"id": self.model, "max_context_length": self.context}, {"id": "another"}]

    def objection(self, request):
        name = unknown_field(request, "stream_options", "max_completion_tokens")
        return name and f"Extra inputs are not permitted: {name}"

    def say(self, text, request):
        thinking = {"type": "thinking", "thinking": [{"type": "text", "text": "Hmm"}]}
        parts = [thinking, {"type": "text", "text": text[:4]}]
        return Reply([delta_event(content=parts), text[4:]])


class BedrockGateway(Hosted):
    model, context = "us.anthropic.claude-sonnet-4-5-20250929-v1:0", 200_000

    def objection(self, request):
        if calls_in(request) and "tools" not in request:
            return "The toolConfig field must be defined when using toolUse and toolResult blocks."
        return None


class Ollama(Hosted):
    """With a model that thinks whatever it is asked, which counts against the limit."""

    model, context = "qwen3:4b", 4096

    def say(self, text, request):
        thinking = delta_event(content="", reasoning="Hmm. " * 250)
        if request["max_tokens"] < 600:
            return Reply([thinking], finish="length")
        return Reply([thinking, text])

    def call(self, function):
        whole = {"index": 0, "id": "call_1", "function": function}
        return Reply([delta_event(tool_calls=[whole])], finish="tool_calls")


class LMStudio(Provider):
    def listing(self):
        return [{"id": self.model, "loaded_context_length": self.context}]

    def objection(self, request):
        tools = request.get("tools", ())
        is_bare = any("properties" not in tool["function"]["parameters"] for tool in tools)
        return "function.parameters.properties: Required" if is_bare else None


class LlamaCpp(Provider):
    context = 8192

    def listing(self):
        return [{"id": "weights.gguf", "meta": {"n_ctx": self.context, "n_ctx_train": 131_072}}]


class VLLM(Provider):
    """With no parser for reasoning, and a template that is strict about roles."""

    def objection(self, request):
        roles = [message["role"] for message in request["messages"]]
        is_doubled = any(a == b != "tool" for a, b in pairwise(roles))
        return "Conversation roles must alternate." if is_doubled else None

    def say(self, text, request):
        return Reply(["<think>", "Hmm {}", "</think>\n\n", text])


class OpenRouter(Provider):
    model, context = "vendor/model", 100_000

    def listing(self):
        return [{"id": self.model, "context_length": self.context}, {"id": "another"}]

    def say(self, text, request):
        return Reply([b": OPENROUTER PROCESSING\n\n", text])


PROVIDERS = [
    *(OpenAI, Azure, Anthropic, Gemini, DeepSeek, Mistral, BedrockGateway),
    *(Ollama, LMStudio, LlamaCpp, VLLM, OpenRouter),
]
