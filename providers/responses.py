"""Reading a provider's response body into an answer.

The shapes are declared here because the SDKs' own classes do not validate: a malformed body would
become an object that fails later. They are lenient wherever compatible servers differ.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from explain_eval.providers.attempts import GRADED, Answer, Outcome
from explain_eval.providers.failures import read_failure

_BY_STOP_REASON: dict[str | None, Outcome] = {
    "refusal": "refusal",
    "content_filter": "refusal",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "length": "cut_off",
    "schema_enforcement_failed": "off_schema",
    "error": "server_error",
    "abort": "server_error",
    "aborted": "server_error",
    "insufficient_system_resource": "overloaded",
}

_Count = Annotated[int, Field(ge=0, lt=2**31)] | None


class _Block(BaseModel):
    type: str = "text"
    text: str = ""


class _TokenDetails(BaseModel):
    cached_tokens: _Count = None
    cache_write_tokens: _Count = None
    reasoning_tokens: _Count = None
    thinking_tokens: _Count = None


_NO_DETAILS = _TokenDetails()


class _MessageUsage(BaseModel):
    input_tokens: _Count = None
    output_tokens: _Count = None
    cache_read_input_tokens: _Count = None
    cache_creation_input_tokens: _Count = None
    output_tokens_details: _TokenDetails | None = None

    def counts(self) -> dict[str, Any]:
        # Unlike OpenAI, Anthropic leaves cached tokens out of its input count.
        cached = (self.cache_read_input_tokens or 0) + (self.cache_creation_input_tokens or 0)
        return {
            "input_tokens": None if self.input_tokens is None else self.input_tokens + cached,
            "output_tokens": self.output_tokens,
            "cache_read_tokens": self.cache_read_input_tokens,
            "cache_write_tokens": self.cache_creation_input_tokens,
            "reasoning_tokens": (self.output_tokens_details or _NO_DETAILS).thinking_tokens,
        }


class _Message(BaseModel):
    """Anthropic's Messages."""

    content: list[_Block]
    model: str | None = None
    stop_reason: str | None = None

    def answer(self, counts: dict[str, Any]) -> Answer:
        reasoned = any(block.type.endswith("thinking") for block in self.content)
        return _answer(_text(self.content), self.model, self.stop_reason, reasoned, counts)


class _ChatUsage(BaseModel):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None
    total_tokens: _Count = None
    prompt_tokens_details: _TokenDetails | None = None
    completion_tokens_details: _TokenDetails | None = None

    def counts(self) -> dict[str, Any]:
        read, written = self.prompt_tokens, self.completion_tokens
        if self.total_tokens:
            # Gemini and others count reasoning in the total alone. It is billed as output.
            if read is None:
                read = 0 if written is None else max(0, self.total_tokens - written)
            written = max(written or 0, self.total_tokens - read)
        cache = self.prompt_tokens_details or _NO_DETAILS
        return {
            "input_tokens": read,
            "output_tokens": written,
            "cache_read_tokens": cache.cached_tokens,
            "cache_write_tokens": cache.cache_write_tokens,
            "reasoning_tokens": (self.completion_tokens_details or _NO_DETAILS).reasoning_tokens,
        }


class _ChatMessage(BaseModel):
    content: str | list[_Block] | None = None
    refusal: str | None = None
    reasoning: object = None  # Ollama and vLLM
    reasoning_content: object = None  # llama.cpp


class _Choice(BaseModel):
    # A filtered choice may have no message.
    message: _ChatMessage | None = None
    finish_reason: str | None = None


class _Completion(BaseModel):
    """OpenAI's Chat Completions."""

    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None

    def answer(self, counts: dict[str, Any]) -> Answer | None:
        message, stop_reason = self.choices[0].message, self.choices[0].finish_reason
        if message is None and stop_reason not in _BY_STOP_REASON:
            return None
        message = message or _ChatMessage()
        reply = _text(message.content) if isinstance(message.content, list) else message.content or ""
        reasoned = bool(message.reasoning or message.reasoning_content)
        answer = _answer(reply, self.model, stop_reason, reasoned, counts)
        return replace(answer, outcome="refusal", reply=message.refusal) if message.refusal else answer


_SHAPES: dict[str, tuple[type[_Message | _Completion], type[_MessageUsage | _ChatUsage]]] = {
    "anthropic": (_Message, _MessageUsage),
    "openai": (_Completion, _ChatUsage),
}


def read_response(provider: str, body: object) -> Answer:
    """The answer in a body that came with a 200, which may hold no reply and be billed all the same."""
    reply_shape, usage_shape = _SHAPES[provider]
    counts: dict[str, Any] = {}
    if isinstance(body, Mapping):
        with suppress(ValidationError):
            counts = usage_shape.model_validate(body.get("usage")).counts()
        with suppress(ValidationError):
            if not body.get("error") and (answer := reply_shape.model_validate(body).answer(counts)):
                return answer
    return replace(read_failure(HTTPStatus.OK, body), **counts)


def _text(blocks: list[_Block]) -> str:
    return "".join(block.text for block in blocks if block.type == "text")


def _answer(
    reply: str, model: str | None, stop_reason: str | None, reasoned: bool, counts: dict[str, Any]
) -> Answer:
    only_reasoned = (reasoned or counts.get("reasoning_tokens")) and not reply.strip()
    outcome = _BY_STOP_REASON.get(stop_reason, "cut_off" if only_reasoned else "ok")
    detail = None if outcome in GRADED else f"the server broke off the reply: {stop_reason}"
    return Answer(outcome, reply, detail, model, stop_reason, maybe_billed=True, **counts)
