"""Telling from a reply's token count that the server dropped part of the prompt, as Ollama silently does."""

import re
from collections.abc import Mapping
from dataclasses import replace

import orjson
from pydantic import BaseModel, ValidationError

from explain_eval.providers.attempts import GRADED, Answer

# Tokenisers split text about this finely before they look anything up.
_PIECE = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+")
# A few tokenisers do join pieces.
_FEWEST_TOKENS_PER_PIECE = 0.8
# A cut prompt fills its window, or half of it and two tokens more.
_FULL_WINDOWS = frozenset(2**power - spare for power in range(11, 21) for spare in (0, 1))
_HALF_WINDOWS = frozenset(2**power + 2 for power in range(11, 21))
# A lower count is of the tokens that were not cached.
_SMALLEST_WINDOW = 1024


class ContextWindow:
    """What one server's token counts show. Gateways may only guess theirs, so a low count is not enough."""

    def __init__(self) -> None:
        self._longest_read_whole = 0

    def unless_cut(
        self, answer: Answer, request: bytes, response: object, window: int | None = None
    ) -> Answer:
        """`window` is the length of the context, where the server has told it."""
        count = answer.input_tokens or 0
        if answer.outcome not in GRADED or count < _SMALLEST_WINDOW:
            return answer
        ollama = is_ollama(response)
        if window:
            fewest = 1 if count - window // 2 in range(4) else _FEWEST_TOKENS_PER_PIECE
            # A prompt that just fills the window loses its start as soon as the reply needs room.
            cut = count >= window - 1 or count < _pieces(request) * fewest
        elif count in _FULL_WINDOWS or count in _HALF_WINDOWS:
            cut = (ollama and count in _FULL_WINDOWS) or (
                (ollama or len(request) > self._longest_read_whole) and count < _pieces(request)
            )
        else:
            cut = ollama and count < _pieces(request) * _FEWEST_TOKENS_PER_PIECE
        if not cut:
            self._longest_read_whole = max(self._longest_read_whole, len(request))
            return answer
        detail = (
            f"the server read only {count:,} tokens of the prompt; "
            "give it a longer context, which for Ollama is OLLAMA_CONTEXT_LENGTH"
        )
        return replace(answer, outcome="prompt_cut", detail=detail)


def is_ollama(response: object) -> bool:
    return isinstance(response, Mapping) and response.get("system_fingerprint") == "fp_ollama"


class _Loaded(BaseModel):
    name: str
    context_length: int | None = None


class _Listing(BaseModel):
    models: list[_Loaded]


def stated_window(listing: str, model_id: str) -> int | None:
    """A model's context length in Ollama's list of what it has loaded. Older releases do not give it."""
    try:
        loaded = _Listing.model_validate_json(listing).models
    except ValidationError:
        return None
    names = model_id.lower(), f"{model_id.lower()}:latest"
    return next((each.context_length for each in loaded if each.name.lower() in names), None)


def _pieces(request: bytes) -> int:
    return sum(len(_PIECE.findall(message["content"])) for message in orjson.loads(request)["messages"])
