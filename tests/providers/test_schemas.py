"""Ordinary pydantic schemas: taken, sent in a form that each provider accepts, and judged whole."""

import datetime as dt
import enum
import json
import uuid
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import BaseModel, Field, HttpUrl, create_model

from explain_eval.assets.paid_calls import as_answered
from explain_eval.providers.schemas import enforceable
from explain_eval.scoring.custom.schema import check_schema, has_field
from explain_eval.scoring.replies import parse_reply


class Trend(enum.Enum):
    UP = "up"
    DOWN = "down"


class Rise(BaseModel):
    kind: Literal["rise"]
    percent: float = Field(gt=0)


class Fall(BaseModel):
    kind: Literal["fall"]
    trend: Trend = Field(Trend.DOWN, description="Which way.")


class Section(BaseModel):
    text: str
    sections: list["Section"] = []


# Each type, and a value that fits it.
ENFORCEABLE = [
    (Annotated[int, Field(ge=0, le=10)], 3),
    (Annotated[str, Field(min_length=2, pattern="^[a-z]+$", examples=["ab"])], "abc"),
    (Annotated[list[str], Field(min_length=2, max_length=3)], ["a", "b"]),
    (set[int], [1]),
    (str | None, None),
    (Trend | None, "up"),
    (Annotated[Trend, Field(description="Which way.")], "up"),
    (Annotated[Rise | Fall, Field(discriminator="kind")], {"kind": "fall", "trend": "up"}),
    (list[Rise], [{"kind": "rise", "percent": 1.5}]),
    (Literal[1, "a", None], "a"),
    (Decimal, "1.5"),
    (dt.date, "2026-01-31"),
    (HttpUrl, "https://example.com/"),
    (uuid.UUID, str(uuid.UUID(int=1))),
]
OPEN_ENDED = [(dict[str, float], {"a": 1}), (Any, [1]), (tuple[int, str], [1, "a"]), (Section, {"text": "a"})]
KEYWORDS = {"type", "properties", "required", "additionalProperties", "items", "enum", "const", "anyOf"}
KEYWORDS |= {"$ref", "$defs", "title", "description", "format"}


def parts(schema):
    yield schema
    inner = [
        *schema.get("properties", {}).values(),
        *schema.get("$defs", {}).values(),
        *schema.get("anyOf", ()),
    ]
    for part in inner + ([schema["items"]] if "items" in schema else []):
        yield from parts(part)


def assert_accepted(provider, sent):
    """The rules that the providers document, and those that their errors have shown."""
    for part in parts(sent):
        assert part.keys() <= KEYWORDS
        assert part.keys() & {"type", "anyOf", "$ref"} or (provider == "anthropic" and "enum" in part)
        assert "$ref" not in part or len(part) == 1
        assert part.get("format", "date") in ("date", "uuid")
        if "properties" in part:
            assert part["additionalProperties"] is False
            assert provider == "anthropic" or part["required"] == list(part["properties"])
        assert provider == "openai" or not ("enum" in part and isinstance(part.get("type"), list))
    if provider == "anthropic":
        assert sum("anyOf" in part for part in parts(sent)) <= 16
        assert (
            sum(len(part.get("properties", ())) - len(part.get("required", ())) for part in parts(sent)) <= 24
        )


def schema_of(*types, optional=False):
    fields = {f"f{n}": (each, None if optional else ...) for n, each in enumerate(types)}
    return create_model("Reply", **fields).model_json_schema()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(ENFORCEABLE), min_size=1, max_size=12), st.booleans())
def test_what_is_sent_is_accepted_and_admits_a_reply_that_fits_the_whole(fields, optional):
    schema = schema_of(*(each for each, _ in fields), optional=optional)
    reply = {f"f{n}": value for n, (_, value) in enumerate(fields)}
    check_schema(schema, Path("schema.json"))
    assert parse_reply(json.dumps(reply), schema).outcome == "ok"
    for provider in ("openai", "anthropic"):
        sent = enforceable(provider, schema)
        assert_accepted(provider, sent)
        assert list(sent["properties"]) == list(reply)
        jsonschema_rs.validate(sent, reply)


@pytest.mark.parametrize(
    "schema", [*(schema_of(each) for each, _ in OPEN_ENDED), Section.model_json_schema()], ids=range(5)
)
def test_a_schema_that_cannot_be_enforced_is_spelt_out_in_the_prompt(ask, server, schema):
    check_schema(schema, Path("schema.json"))
    ask.schema = schema
    ask(1)
    body = server.calls[0].body
    assert "json_schema" not in json.dumps(body)
    assert json.loads((body.get("system") or body["messages"][0]["content"]).splitlines()[-1]) == schema


def test_anthropics_limits_on_unions_and_optional_fields():
    assert enforceable("anthropic", schema_of(*[int | None] * 16))
    assert enforceable("anthropic", schema_of(*[int | None] * 17)) is None
    assert "required" not in enforceable("anthropic", schema_of(*[int] * 24, optional=True))
    assert_accepted("anthropic", enforceable("anthropic", schema_of(*[int] * 25, optional=True)))


def test_anthropic_gets_a_nullable_choice_as_a_union():
    schema = {"type": "object", "properties": {"a": {"type": ["string", "null"], "enum": ["x", None]}}}
    assert enforceable("anthropic", schema)["properties"]["a"] == {
        "anyOf": [{"type": "string", "enum": ["x"]}, {"type": "null"}]
    }


def test_the_model_is_told_of_a_bound_that_is_not_sent(provider):
    sent = enforceable(provider, schema_of(Annotated[int, Field(le=10, description="A mark.")]))
    assert sent["properties"]["f0"]["description"] == 'A mark. {"maximum":10}'


@pytest.mark.parametrize(
    ("kind", "value"),
    [(ENFORCEABLE[0][0], 11), (dt.date, "31 January"), (uuid.UUID, "1"), (set[int], [1, 1])],
)
def test_replies_are_judged_against_bounds_and_formats(kind, value):
    assert parse_reply(json.dumps({"f0": value}), schema_of(kind)).outcome == "off_schema"


def test_fields_are_found_through_unions_tuples_maps_and_recursion():
    schema = schema_of(ENFORCEABLE[7][0], tuple[int, Rise], dict[str, Rise], Section)
    found = ["f0.trend", "f1.1.percent", "f2.any.kind", "f3.sections.0.sections.2.text"]
    assert all(has_field(schema, path) for path in found)
    assert not any(has_field(schema, path) for path in ["f0.text", "f1.0.kind", "f1.2", "f4"])


def test_a_home_that_has_replies_to_the_former_request_keeps_it(ask_one_sdk):
    ask = ask_one_sdk
    described = {"$ref": "#/$defs/text", "description": "Why."}
    ask.schema = {"type": "object", "properties": {"b": described, "a": described}, "required": ["a", "b"]}
    ask.schema |= {"additionalProperties": False, "$defs": {"text": {"type": "string"}}}
    first, second = ask.jobs(2)
    requests = {job.case_id: job.request for job in (first, second)}
    assert as_answered(ask.store, requests) == requests

    # The hash that the first release gives this request.
    assert first.request.former.hash == "4308314606050d1b21afa8c045581421d6cd8fc3d5244022d6ba93f04b1f6ad4"
    ask([replace(first, request=first.request.former)])
    assert as_answered(ask.store, requests) == {job.case_id: job.request.former for job in (first, second)}
