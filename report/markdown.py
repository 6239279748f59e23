"""A markdown reply as a tree whose leaves are spans of its raw text, so that marks keep their place.

A node is `[tag, child, ...]` and a leaf is `[start, end]`. The tree holds no text, address or attribute, so
nothing in a reply can load or run. Links, images and HTML stay as they were typed: the scorer read them too.
"""

import re
from collections.abc import Iterable
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Node = list[Any]

MOST_CHARACTERS = 50_000
_MARKUP = re.compile(r"[*`|]|__|~~|\b_|^\s*(?:[#>]|[-+]\s|\d+[.)]\s)", re.MULTILINE)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|$)")
_WORD = re.compile(r"[^\W_]")


def markdown_tree(text: str) -> Node | None:
    """None for plain or very long text, and for text that markdown would show only in part."""
    if len(text) > MOST_CHARACTERS or not _MARKUP.search(text):
        return None
    builder = _Builder(text)
    builder.add(_parser().parse(text))
    return builder.open[0] if builder.finish() else None


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    blocks = ["heading", "list", "table", "fence", "blockquote", "hr"]
    inline = ["emphasis", "strikethrough", "backticks", "escape", "newline"]
    return MarkdownIt("zero").enable(blocks + inline).disable("text_join")


class _Builder:
    """The parser gives only each block's lines, so each piece of text is found again in the source."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.line_starts = [0, *accumulate(len(line) for line in _LINE.findall(text))]
        self.open: list[Node] = [["div"]]
        self.at = 0
        self.whole = True

    def add(self, tokens: Iterable["Token"]) -> None:
        for token in tokens:
            if token.map:
                self._skip_to(self.line_starts[token.map[0]])
            if token.type == "inline":
                self.add(token.children or ())
            elif token.hidden:
                continue
            elif token.nesting > 0:
                self._open(token.tag)
                if token.type == "list_item_open" and token.info:
                    # A numbered item keeps the number that was typed, which may be a claim.
                    self._wrap("b", token.info + token.markup)
            elif token.nesting < 0:
                self.open.pop()
            elif token.type == "fence" and token.map:
                self.at = self.line_starts[token.map[0] + 1]
                self._wrap("pre", token.content)
            elif token.type == "code_inline":
                self._wrap("code", token.content)
            elif token.tag:
                self.open[-1].append([token.tag])
            else:
                self._leaves(token.content)

    def finish(self) -> bool:
        self._skip_to(len(self.text))
        return self.whole

    def _open(self, tag: str) -> None:
        node = [tag]
        self.open[-1].append(node)
        self.open.append(node)

    def _wrap(self, tag: str, content: str) -> None:
        self._open(tag)
        self._leaves(content)
        self.open.pop()

    def _leaves(self, content: str) -> None:
        for piece in filter(None, re.split(r"(\n|\|)", content)):
            start = self.text.find(piece, self.at)
            if start < 0:
                self.whole &= piece.isspace()
                continue
            self._skip_to(start)
            self.at = start + len(piece)
            self.open[-1].append([start, self.at])

    def _skip_to(self, position: int) -> None:
        self.whole &= not _WORD.search(self.text, self.at, position)
        self.at = max(self.at, position)
