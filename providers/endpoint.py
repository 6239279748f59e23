"""A team's own HTTP endpoint, asked as a model."""

import json
from dataclasses import replace

import orjson

from explain_eval.providers.attempts import Answer
from explain_eval.providers.connection import Connection, RequestFailed, parse_body
from explain_eval.providers.models import Model
from explain_eval.providers.secrets import VARIABLE, expand, read_variable
from explain_eval.providers.settings import Limits
from explain_eval.providers.templates import value_at


class Endpoint(Connection):
    def __init__(self, model: Model, limits: Limits) -> None:
        place, settings = f"models.{model.name}", model.settings
        headers = {name: expand(value, place) for name, value in settings.headers.items()}
        self._query = {name: expand(value, place) for name, value in settings.query.items()}
        variables = VARIABLE.findall(" ".join([*settings.headers.values(), *settings.query.values()]))
        super().__init__(model, limits, headers, [read_variable(name, place) for name in variables])

    async def ask(self, body: bytes) -> Answer:
        sent = orjson.dumps(orjson.loads(body)["input"])
        try:
            text = await self.post_json(self.model.address, sent, params=self._query or None)
        except RequestFailed as failed:
            # It may have paid for a model before it failed.
            return replace(failed.answer, maybe_billed=failed.answer.outcome == "server_error")
        return self.scrub(self._answer(text))

    def _answer(self, text: str) -> Answer:
        path = self.model.settings.reply_path
        try:
            reply = value_at(parse_body(text), path)
        except LookupError:
            reply = None
        if reply is None:
            detail = f"the response has no reply at {path or 'its top'!r}: {text}"
            return Answer("app_error", detail=detail, maybe_billed=True)
        if not isinstance(reply, str):
            reply = json.dumps(reply, ensure_ascii=False) if path else text
        return Answer("ok", reply, answered_by=self.model.version)
