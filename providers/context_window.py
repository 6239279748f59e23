"""Telling from a reply's token count that the server dropped part of the prompt, as Ollama silently does."""

import re
from collections.abc import Mapping
from dataclasses import replace

import orjson

from explain_eval.providers.attempts import GRADED, Answer

# Tokenisers split text at least this finely before they look anything up.
_PIECE = re.compile(r"[^\W\d_]+|\d{1,3}|[^\w\s]+")
_SMALLEST_WINDOW = 1024
# A cut prompt fills its window, or half of it, give or take the few tokens kept from its start.
_WINDOW_SLACK = 5
# A few tokenisers do join pieces.
_FEWEST_TOKENS_PER_PIECE = 0.8


def unless_prompt_was_cut(answer: Answer, request: bytes, response: object) -> Answer:
    """Many servers count loosely, so a low count is believed only at a window's size, or from Ollama."""
    count = answer.input_tokens or 0
    if answer.outcome not in GRADED or count < _SMALLEST_WINDOW - _WINDOW_SLACK:
        return answer
    ollama = isinstance(response, Mapping) and response.get("system_fingerprint") == "fp_ollama"
    window = round(count / _SMALLEST_WINDOW) * _SMALLEST_WINDOW
    at_window = abs(count - window) <= _WINDOW_SLACK and window.bit_count() == 1
    if at_window:
        cut = count < _pieces(request) or (ollama and count == window > _SMALLEST_WINDOW)
    else:
        cut = ollama and count < _pieces(request) * _FEWEST_TOKENS_PER_PIECE
    if not cut:
        return answer
    detail = (
        f"the server read only {count:,} tokens of the prompt; "
        "give it a longer context, which for Ollama is OLLAMA_CONTEXT_LENGTH"
    )
    return replace(answer, outcome="prompt_cut", detail=detail)


def _pieces(request: bytes) -> int:
    return sum(len(_PIECE.findall(message["content"])) for message in orjson.loads(request)["messages"])
