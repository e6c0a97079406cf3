"""Sending one request through OpenAI's SDK, and telling its failures apart."""

import json
import logging
import os
import re
import threading
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from kinemetric.errors import NoKeyError, SetupError
from kinemetric.judge.forms import UnusableError, printable, quote
from kinemetric.judge.store import Completion

if TYPE_CHECKING:
    import openai

log = logging.getLogger(__name__)

DEFAULT_URL = "https://api.openai.com/v1"
# Anything shorter is a placeholder, and may be an ordinary word of a reply.
SHORTEST_SECRET = 8
# What some models do not take, and how their servers name it.
OPTIONAL = {
    "response_format": r"response.format|json.schema|structured.output",
    "temperature": r"temperature",
}
# Some servers say these with status 400.
BAD_KEY = r"(invalid|incorrect) api.key|api.key (is )?(not valid|invalid|expired)"
BAD_MODEL = r"(invalid|unknown) model|model\b.{0,80}(not found|does not exist)"


class OutageError(UnusableError):
    """The server failed or was busy, through all of the SDK's retries."""


class ClosedError(UnusableError):
    """No request for this model can succeed."""


class Endpoint:
    def __init__(self, base_url: str, key: str, retries: int) -> None:
        self._url = (base_url or os.environ.get("OPENAI_BASE_URL", "")).strip() or DEFAULT_URL
        self._key = (key or os.environ.get("OPENAI_API_KEY", "")).strip()
        self._retries = retries
        self._lock = threading.Lock()
        self.omitted: set[tuple[str, str]] = set()
        """Models, each with a parameter that it has rejected."""
        try:
            parts = urlsplit(self._url)
            if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
                raise ValueError
        except ValueError:
            raise SetupError(f"The judge's base URL must have the form {DEFAULT_URL}") from None
        # A user part or a query may hold credentials.
        self.address = self._hidden(parts.netloc.rpartition("@")[2] + parts.path.rstrip("/"))

    def check_key(self) -> None:
        if not self._key:
            raise NoKeyError(
                "A judge needs OPENAI_API_KEY. For another provider or a local server, set "
                "OPENAI_BASE_URL too; a server without keys takes any word. --dry-run needs none."
            )
        if not re.fullmatch(r"[!-~]+", self._key):
            raise SetupError("The judge's key holds a space or a character that is not ASCII")

    def send(self, request: dict[str, Any]) -> Completion:
        """The SDK's errors are not chained, since they may repeat the key."""
        import openai

        model = request["model"]
        sent = {name: part for name, part in request.items() if (model, name) not in self.omitted}
        with self._lock:
            completions = self._sdk.chat.completions.with_raw_response
        try:
            text = self._hidden(completions.create(**sent).text)
        except openai.APIConnectionError as error:
            cause = type(error.__cause__ or error).__name__
            kind = ClosedError if cause in ("ConnectError", "ConnectTimeout") else OutageError
            raise kind(f"the connection to {self.address} failed ({cause})") from None
        except openai.APIStatusError as error:
            rejected = [n for n in OPTIONAL if re.search(OPTIONAL[n], error.response.text, re.I)]
            rejected = [name for name in rejected if name in sent]
            if error.status_code not in (400, 422) or not rejected:
                raise self._failure(error) from None
            log.warning("%s rejects %s, so it is asked without", model, rejected[0])
            self.omitted.add((model, rejected[0]))
            return self.send(request)
        try:
            completion: Completion = json.loads(text)
            completion["choices"][0]["message"].get("content")
            # Some gateways report their provider's failure so.
            if completion["choices"][0].get("finish_reason") == "error":
                raise ValueError
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise OutageError(f"{self.address} sent no completion: {quote(text)}") from None
        return completion

    def close(self) -> None:
        if "_sdk" in vars(self):
            self._sdk.close()

    @cached_property
    def _sdk(self) -> "openai.OpenAI":
        import openai

        return openai.OpenAI(api_key=self._key, base_url=self._url, max_retries=self._retries)

    def _failure(self, error: "openai.APIStatusError") -> Exception:
        status = error.status_code
        detail = error.body.get("message") if isinstance(error.body, dict) else None
        said = printable(str(detail or error.response.text))
        if status == 401 or (status < 500 and re.search(BAD_KEY, said, re.I)):
            # Its message is left out: servers quote a part of the key.
            return SetupError(f"{self.address} rejected the key ({status}). Check OPENAI_API_KEY.")
        ends = (self._key[:6], self._key[-4:]) * (len(self._key) >= SHORTEST_SECRET)
        words = ("[key]" if any(end in word for end in ends) else word for word in said.split())
        message = f"{self.address} answered {status}: {' '.join(words)[:300]}"
        absent = status in (400, 422) and re.search(BAD_MODEL, said, re.I)
        if absent or status in (402, 403, 404) or error.code == "insufficient_quota":
            return ClosedError(message)
        return (
            OutageError(message)
            if status in (408, 429) or status >= 500
            else UnusableError(message)
        )

    def _hidden(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= SHORTEST_SECRET else text
