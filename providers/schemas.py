"""A reply schema, cut down to what each provider's structured output accepts.

Replies are still judged against the whole schema, so a bound that is left out here is still enforced.
"""

from collections.abc import Mapping
from typing import Any

from explain_eval.providers.settings import ProviderName

_UNSUPPORTED = {
    "anthropic": frozenset(
        {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
        | {"minLength", "maxLength", "maxItems", "uniqueItems"}
    ),
    "openai": frozenset({"uniqueItems"}),
}
_HOLDS_NAMED_SCHEMAS = frozenset({"properties", "$defs", "definitions"})
_HOLDS_SCHEMAS = frozenset({"items", "prefixItems", "anyOf", "allOf", "oneOf"})


def schema_for(provider: ProviderName, schema: Any) -> Any:
    """A copy of `schema` in the same order, since models write the fields in the order given."""
    if isinstance(schema, list | tuple):
        return [schema_for(provider, part) for part in schema]
    if not isinstance(schema, Mapping):
        return schema

    sent: dict[str, Any] = {}
    for keyword, value in schema.items():
        if keyword in _HOLDS_NAMED_SCHEMAS:
            sent[keyword] = {name: schema_for(provider, part) for name, part in value.items()}
        elif keyword in _HOLDS_SCHEMAS:
            sent[keyword] = schema_for(provider, value)
        elif keyword not in _UNSUPPORTED[provider]:
            sent[keyword] = value

    if provider == "anthropic" and sent.get("minItems", 0) > 1:
        sent["minItems"] = 1
    if "properties" in sent:
        sent["additionalProperties"] = False
        if provider == "openai":
            sent["required"] = list(sent["properties"])
    return sent
