"""What each figure in prose about a search is said of, going by the wording in `cues.toml`."""

import re
import tomllib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from importlib.resources import files
from typing import NamedTuple

from scoring.reading.figures import Figure
from scoring.reading.notation import any_of

_TABLE = tomllib.loads(files("scoring.search").joinpath("cues.toml").read_text(encoding="utf-8"))


def _cue_pattern(cue: str) -> str:
    """Matches up to the figure, and only looks at what follows, which may be the next figure's cue."""
    for name, pattern in _TABLE["words"].items():
        cue = cue.replace(f"{{{name}}}", pattern)
    before, after = cue.split("@")
    return f"{before}#(?={after})()"


_CUES = [(entry["role"], cue) for entry in _TABLE["cues"] for cue in entry["patterns"]]
_CUE = re.compile(f"(?<![a-z])(?=[a-z#])(?:{'|'.join(_cue_pattern(cue) for _, cue in _CUES)})")
_FILLER = re.compile(rf"\b{any_of(_TABLE['fillers'])} (?=[ ~]*\Z)")
_PART, _WHOLE, _ELSEWHERE = (
    re.compile(rf"\b{any_of(_TABLE[name])}\b") for name in ("parts", "wholes", "elsewhere")
)
_SENTENCE_END = re.compile(r"[.!?](?:\s|\Z)|\n")
_SPACES = re.compile(" {2,}")
_RANGE_JOINS = {"-", "—", "to", "through", "thru"}
_LIST_JOINS = {"and", ", and", "or", "&", "/"}
_NEXT_TO_CHARACTERS = 24


class Said(NamedTuple):
    """A figure and its role, which is "" if no cue names one."""

    figure: Figure
    role: str
    maybe_part: bool
    maybe_elsewhere: bool
    ends_range: bool


def read_roles(folded: str, figures: Sequence[Figure]) -> Iterator[Said]:
    gaps = _gaps(folded, figures)
    roles = _cued_roles(gaps)
    ends = [match.end() for match in _SENTENCE_END.finditer(folded)]
    doubts: dict[int, tuple[bool, bool]] = {}
    previous_role = ""
    for index, figure in enumerate(figures):
        sentence = bisect_left(ends, figure.end)
        if sentence not in doubts:
            text = folded[ends[sentence - 1] if sentence else 0 : (*ends[sentence : sentence + 1], None)[0]]
            doubts[sentence] = bool(_PART.search(text)), bool(_ELSEWHERE.search(text))
        part, elsewhere = doubts[sentence]
        role, join = roles.get(index, ""), gaps[index].strip() if index else ""
        if previous_role == "step" and (join in _RANGE_JOINS or _continues_list(join, role, gaps[index + 1])):
            role = "step"
        elif join in _RANGE_JOINS:
            role = ""
        yield Said(figure, role, part and not _said_of_whole(folded, figure), elsewhere, join in _RANGE_JOINS)
        previous_role = role


def _gaps(folded: str, figures: Sequence[Figure]) -> list[str]:
    """The text before each figure, and lastly after them all, without what cues should not see."""
    starts, ends = [0, *(figure.end for figure in figures)], [*(figure.start for figure in figures), None]
    gaps = [
        _SPACES.sub(" ", folded[start:end].replace("#", "")) for start, end in zip(starts, ends, strict=True)
    ]
    tail = _NEXT_TO_CHARACTERS
    return [gap[:-tail] + _FILLER.sub("", gap[-tail:]).removesuffix("~") for gap in gaps]


def _cued_roles(gaps: Sequence[str]) -> dict[int, str]:
    """Roles by the figure's number."""
    skeleton = "#".join(gaps)
    figure_ending_at = {match.end(): index for index, match in enumerate(re.finditer("#", skeleton))}
    return {
        figure_ending_at[match.end()]: _CUES[(match.lastindex or 0) - 1][0]
        for match in _CUE.finditer(skeleton)
    }


def _continues_list(join: str, own_role: str, after: str) -> bool:
    """Tells "steps 3 and 5 pruned branches" from "at step 3, 5 businesses were found"."""
    return (join in _LIST_JOINS and own_role in ("", "pruned")) or (
        join == "," and not own_role and after.startswith((",", " and"))
    )


def _said_of_whole(folded: str, figure: Figure) -> bool:
    nearby = folded[max(0, figure.start - _NEXT_TO_CHARACTERS) : figure.end + _NEXT_TO_CHARACTERS]
    return _WHOLE.search(nearby) is not None
