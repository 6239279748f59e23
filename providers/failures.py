"""Naming an error response, and telling the user what to do about it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from http import HTTPStatus
from typing import Any

from explain_eval.providers.attempts import GRADED, Answer, Outcome, Stop
from explain_eval.providers.models import Model

# Tried first, most specific field first: a 429 may mean "slow down" or "no money left".
_BY_LABEL: dict[str, Outcome] = {
    "invalid_api_key": "bad_key",
    "authentication_error": "bad_key",
    "permission_error": "bad_key",
    "organization_on_hold": "bad_key",
    "insufficient_quota": "no_quota",
    "billing_error": "no_quota",
    "billing_hard_limit_reached": "no_quota",
    "enforced_spend_limit_reached": "no_quota",
    "contract_spend_limit_reached": "no_quota",
    "linked_organization_spend_limit_reached": "no_quota",
    "model_not_found": "unknown_model",
    "model_decommissioned": "unknown_model",
    "not_found_error": "unknown_model",
    "rate_limit_error": "rate_limit",
    "rate_limit_exceeded": "rate_limit",
    "overloaded_error": "overloaded",
    "timeout_error": "timeout",
    "token_limit_exceeded": "queue_full",
    # The model or its filter had its say. Leaving these out would lift the rate.
    "content_filter": "refusal",
    "content_policy_violation": "refusal",
    "json_validate_failed": "off_schema",
    "batch_expired": "expired",
    "batch_cancelled": "expired",
}
_BY_STATUS: dict[int, Outcome] = {
    401: "bad_key",
    402: "no_quota",
    403: "bad_key",
    404: "unknown_model",
    408: "timeout",
    409: "server_error",
    410: "unknown_model",
    429: "rate_limit",
    503: "overloaded",
    504: "timeout",
    529: "overloaded",
}
_BY_STATUS_CLASS: dict[int, Outcome] = {3: "redirected", 4: "rejected"}
# Some servers give these causes only in the words of a plain 400.
_BY_WORDING: dict[Outcome, re.Pattern[str]] = {
    "no_quota": re.compile(r"credit balance is too low|reached your .{0,40}usage limits", re.I),
    "bad_key": re.compile(r"(invalid|incorrect|pass a valid) api key|api key not valid", re.I),
    "unknown_model": re.compile(
        r"(invalid|unknown) model\b"
        r"|\bmodel \S{1,100} (not found|does not exist|(is|has been) (retired|deprecated|shut down))",
        re.I,
    ),
}
# A server that refuses one of these refuses every request. The remedies are settings of a named model.
_SETTING_BY_WORDING = {
    re.compile(
        r"""unknown name .{1,2}store\b|['"`]store['"`] is (unsupported|not)""", re.I
    ): 'omit = ["store"]',
    re.compile(r"response_format.{0,40} is unavailable|not support response format .json_schema", re.I): (
        'structured_output = "json_object"'
    ),
    re.compile(r"not support the effort parameter|reasoning_effort.{0,3} is not supported", re.I): (
        'omit = ["reasoning_effort"]'
    ),
}
_CAUSE_AND_REMEDY: dict[Outcome, tuple[str, str]] = {
    "bad_key": ("the key was refused", "Check {key}, and that it may use this model."),
    "no_quota": ("the account is out of quota", "Add credit or raise the spending limit, then run again."),
    "unknown_model": (
        "the model is unknown or retired, or the address is wrong",
        "Check the id, and that the address ends in /v1 for openai but not for anthropic.",
    ),
    "redirected": ("the server redirects, and keys do not follow redirects", "Set the final address."),
    "rejected": ("the server rejects the requests", "Check [request] and the model's options."),
    "rate_limit": ("the rate limit does not lift", "Run again later, or with a lower --concurrency."),
    "network_error": ("the server cannot be reached", "Check that it is up, then run again."),
    "timeout": ("the server does not answer in time", "Raise limits.timeout_s or lower --concurrency."),
    "prompt_cut": ("the server cuts the prompts short", "Run again once it has room for them."),
    "app_error": ("the application keeps failing", "Mend it and run again."),
    "queue_full": ("the account's batch queue has no room", "Run again later, or without --batch."),
}
_FOR_AN_ENDPOINT: dict[Outcome, tuple[str, str]] = {
    "bad_key": ("the key was refused", "Check its headers."),
    "unknown_model": ("there is nothing at that address", "Check its url."),
    "rejected": ("the endpoint rejects the requests", "Check its body."),
}
_OTHER_CAUSE_AND_REMEDY = ("the server keeps failing", "Run again later to continue.")


def read_failure(status: int, body: object) -> Answer:
    """Name the error in `body`, which is parsed JSON or else text. Under a 200, the body alone decides."""
    if isinstance(body, list) and len(body) == 1:
        body = body[0]  # Gemini's errors come in a list.
    error = body.get("error") or body if isinstance(body, Mapping) else body
    fields: Mapping[str, Any] = error if isinstance(error, Mapping) else {}
    message = str(fields.get("message") or error)
    details = fields.get("details")
    error_code = details.get("error_code") if isinstance(details, Mapping) else None
    labels = [
        label for label in (error_code, fields.get("code"), fields.get("type")) if isinstance(label, str)
    ]

    meant_status = status
    if status == HTTPStatus.OK and isinstance(fields.get("code"), int):
        meant_status = fields["code"]
    elif status == HTTPStatus.OK and "invalid_request_error" in labels:
        meant_status = HTTPStatus.BAD_REQUEST
    detail = " ".join([f"HTTP {status}", *labels[:1]]) + f": {message}"
    answer = Answer(_name(meant_status, labels, message), detail=detail)
    if answer.outcome in GRADED:
        written = str(fields.get("failed_generation") or "")
        ran_out = "max completion tokens reached" in message + written
        return replace(answer, outcome="cut_off" if ran_out else answer.outcome, reply=written)
    for wording, setting in _SETTING_BY_WORDING.items():
        if answer.outcome == "rejected" and wording.search(message):
            return replace(answer, remedy=f"Name the model under [models] in the settings, with {setting}.")
    # A 200 that names no error may be a reply in a shape that we cannot read.
    return replace(answer, maybe_billed=status == HTTPStatus.OK and error is body)


def _name(status: int, labels: list[str], message: str) -> Outcome:
    labelled = [_BY_LABEL[label] for label in labels if label in _BY_LABEL]
    if labelled:
        return "no_quota" if "no_quota" in labelled else labelled[0]
    outcome = _BY_STATUS.get(status) or _BY_STATUS_CLASS.get(status // 100, "server_error")
    if outcome == "rejected":
        return next((name for name, wording in _BY_WORDING.items() if wording.search(message)), outcome)
    return outcome


def stop_for(model: Model, failure: Answer) -> Stop:
    known = _CAUSE_AND_REMEDY | (_FOR_AN_ENDPOINT if model.is_application else {})
    cause, remedy = known.get(failure.outcome, _OTHER_CAUSE_AND_REMEDY)
    remedy = failure.remedy or remedy.format(key=model.key_variable or f"models.{model.name}.api_key_env")
    where = "" if model.provider == "python" else f" at {model.address}"
    return Stop(failure.outcome, f"{model.name}{where} stopped: {cause} ({failure.detail}). {remedy}")
