"""Reading a provider's response body into an answer.

The shapes are declared here because the SDKs' own classes do not validate: a malformed body would
become an object that fails later. They are lenient wherever compatible servers differ.
"""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from explain_eval.providers.attempts import Answer, Outcome
from explain_eval.providers.failures import read_failure
from explain_eval.providers.settings import ProviderName

_BY_STOP_REASON: dict[str | None, Outcome] = {
    "refusal": "refusal",
    "content_filter": "refusal",
    "max_tokens": "cut_off",
    "model_context_window_exceeded": "cut_off",
    "length": "cut_off",
    "schema_enforcement_failed": "off_schema",
    "error": "server_error",
    "abort": "server_error",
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


class _MessageUsage(BaseModel):
    input_tokens: _Count = None
    output_tokens: _Count = None
    cache_read_input_tokens: _Count = None
    cache_creation_input_tokens: _Count = None
    output_tokens_details: _TokenDetails | None = None


class _Message(BaseModel):
    """Anthropic's Messages."""

    content: list[_Block]
    model: str | None = None
    stop_reason: str | None = None
    usage: _MessageUsage | None = None

    def answer(self) -> Answer:
        usage = self.usage or _MessageUsage()
        reply = _text(self.content)
        reasoning_tokens = (usage.output_tokens_details or _NO_DETAILS).thinking_tokens
        reasoned = bool(reasoning_tokens) or any(block.type.endswith("thinking") for block in self.content)
        # Unlike OpenAI, Anthropic leaves cached tokens out of its input count.
        cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
        return Answer(
            _outcome(self.stop_reason, reply, reasoned),
            reply=reply,
            answered_by=self.model,
            stop_reason=self.stop_reason,
            input_tokens=None if usage.input_tokens is None else usage.input_tokens + cached,
            output_tokens=usage.output_tokens,
            cache_read_tokens=usage.cache_read_input_tokens,
            cache_write_tokens=usage.cache_creation_input_tokens,
            reasoning_tokens=reasoning_tokens,
        )


class _ChatUsage(BaseModel):
    prompt_tokens: _Count = None
    completion_tokens: _Count = None
    prompt_tokens_details: _TokenDetails | None = None
    completion_tokens_details: _TokenDetails | None = None


class _ChatMessage(BaseModel):
    content: str | list[_Block] | None = None
    refusal: str | None = None
    reasoning: object = None  # Ollama and vLLM
    reasoning_content: object = None  # llama.cpp


class _Choice(BaseModel):
    message: _ChatMessage
    finish_reason: str | None = None


class _Completion(BaseModel):
    """OpenAI's Chat Completions."""

    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None
    usage: _ChatUsage | None = None

    def answer(self) -> Answer:
        usage = self.usage or _ChatUsage()
        message, stop_reason = self.choices[0].message, self.choices[0].finish_reason
        reply = _text(message.content) if isinstance(message.content, list) else message.content or ""
        reasoning_tokens = (usage.completion_tokens_details or _NO_DETAILS).reasoning_tokens
        reasoned = bool(reasoning_tokens or message.reasoning or message.reasoning_content)
        cache = usage.prompt_tokens_details or _NO_DETAILS
        return Answer(
            "refusal" if message.refusal else _outcome(stop_reason, reply, reasoned),
            reply=message.refusal or reply,
            answered_by=self.model,
            stop_reason=stop_reason,
            input_tokens=usage.prompt_tokens,
            output_tokens=usage.completion_tokens,
            cache_read_tokens=cache.cached_tokens,
            cache_write_tokens=cache.cache_write_tokens,
            reasoning_tokens=reasoning_tokens,
        )


_NO_DETAILS = _TokenDetails()
_SHAPES: dict[ProviderName, type[_Message | _Completion]] = {"anthropic": _Message, "openai": _Completion}


def read_response(provider: ProviderName, body: object) -> Answer:
    """The answer in a body that came with a 200, which does not promise that it holds a reply."""
    if isinstance(body, Mapping) and body.get("error"):
        return read_failure(HTTPStatus.OK, body)
    try:
        return _SHAPES[provider].model_validate(body).answer()
    except ValidationError:
        return read_failure(HTTPStatus.OK, body)


def _text(blocks: list[_Block]) -> str:
    return "".join(block.text for block in blocks if block.type == "text")


def _outcome(stop_reason: str | None, reply: str, reasoned: bool) -> Outcome:
    only_reasoned = reasoned and not reply.strip()
    return _BY_STOP_REASON.get(stop_reason, "cut_off" if only_reasoned else "ok")
