"""Asking each question once, within the user's limits, and keeping count of what it took."""

import contextlib
import json
import logging
import math
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from kinemetric.errors import SetupError
from kinemetric.judge.endpoint import ClosedError, Endpoint, OutageError
from kinemetric.judge.forms import Form, UnusableError, answer_of, printable, quote
from kinemetric.judge.messages import Message, estimate_tokens, images_in
from kinemetric.judge.settings import Judge
from kinemetric.judge.store import Completion, Entry, replies_folder
from kinemetric.storage import check_writable

log = logging.getLogger(__name__)

OUTAGES_IN_A_ROW = 20
COUNTS = ("calls", "stored", "images", "prompt_tokens", "completion_tokens")
TYPICAL_PASSAGE = 400
STOPS = {"length": "the reply was cut off", "content_filter": "a content filter stopped the reply"}


class Client:
    """Safe to share between threads."""

    def __init__(self, judge: Judge) -> None:
        self.judge = judge
        self._main = Endpoint(judge.base_url, judge.key, judge.retries)
        self._questioner = Endpoint(
            judge.questioner_base_url or judge.base_url,
            judge.questioner_key or judge.key,
            judge.retries,
        )
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        self._served: dict[str, set[str]] = defaultdict(set)
        self._asked: set[str] = set()
        self._tried: set[str] = set()
        self._lock, self._gate = threading.Lock(), threading.Lock()
        self._deadline = time.monotonic() + (judge.time_limit or math.inf)
        self._started = self._outages = 0
        self._halted = ""

    def check(self) -> None:
        """What can be known before a call is paid for."""
        self._main.check_key()
        self._questioner.check_key()
        check_writable(replies_folder())

    def ask(self, model: str, messages: list[Message], form: Form, questioner: bool) -> Completion:
        if (images := len(images_in(messages))) > self.judge.max_images:
            raise UnusableError(too_many_images(images, self.judge))
        schema = {"name": "reply", "strict": True, "schema": form.schema}
        request = {
            "model": model,
            "messages": messages,
            "temperature": 0,
            "response_format": {"type": "json_schema", "json_schema": schema},
        }
        endpoint = self._questioner if questioner else self._main
        entry = Entry(endpoint.address, request)
        if self._will_do(entry, replies := entry.read(), form):
            return self._counted(model, replies[-1], stored=1)
        return self._fresh(entry, endpoint, request, form)

    def halt(self, cause: str) -> None:
        """Start no further call. Those that are out are awaited, since they are paid for."""
        self._halted = self._halted or cause

    @property
    def halted(self) -> bool:
        return bool(self._halted)

    def close(self) -> None:
        self._main.close()
        self._questioner.close()

    def usage(self) -> dict[str, dict[str, Any]]:
        """By model. Images and tokens are those of this run's own calls."""
        omitted = self._main.omitted | self._questioner.omitted
        return {
            model: {
                **{name: counts[name] for name in COUNTS},
                "served_by": sorted(self._served[model]),
                "omitted": sorted(name for each, name in omitted if each == model),
            }
            for model, counts in sorted(self._counts.items())
        }

    def _will_do(self, entry: Entry, replies: list[Completion], form: Form) -> bool:
        if replies and self.judge.ask_again and entry.name not in self._asked:
            with contextlib.suppress(UnusableError):
                parts = read(replies[-1], form).values()
                return not any(isinstance(part, UnusableError) for part in parts)
            return False
        return bool(replies)

    def _fresh(
        self, entry: Entry, endpoint: Endpoint, request: dict[str, Any], form: Form
    ) -> Completion:
        model = request["model"]
        with entry.locked():
            if self._will_do(entry, replies := entry.read(), form):
                return self._counted(model, replies[-1], stored=1)
            try:
                check_writable(replies_folder())
            except SetupError as error:
                self.halt(f"the reply could not be kept ({error})")
            completion = self._first_alone(endpoint, request)
            try:
                entry.write([*replies, completion])
            except OSError as error:  # It is paid for, so this run still uses it.
                log.warning("A reply could not be stored, and a rerun pays for it again: %s", error)
                self.halt(f"the reply could not be kept ({error})")
            self._asked.add(entry.name)
        usage = completion.get("usage")
        given = usage.items() if isinstance(usage, dict) else ()
        tokens = {name: n for name, n in given if name.endswith("_tokens") and isinstance(n, int)}
        images = len(images_in(request["messages"]))
        return self._counted(model, completion, calls=1, images=images, **tokens)

    def _first_alone(self, endpoint: Endpoint, request: dict[str, Any]) -> Completion:
        """So that a wrong key or model costs one request, and not one for each thread."""
        with self._gate:
            if request["model"] not in self._tried:
                self._tried.add(request["model"])
                return self._send(endpoint, request)
        return self._send(endpoint, request)

    def _send(self, endpoint: Endpoint, request: dict[str, Any]) -> Completion:
        with self._lock:
            if self._started == self.judge.max_calls:
                self.halt(f"the cap of {self._started} calls was reached")
            if time.monotonic() > self._deadline:
                self.halt("the time limit was reached")
            if self._halted:
                raise UnusableError(f"not asked, as {self._halted}; repeat the run to go on")
            self._started += 1
        try:
            completion = endpoint.send(request)
        except SetupError as error:
            self.halt(str(error))
            raise
        except (ClosedError, OutageError) as error:
            with self._lock:
                self._outages += 1
                model = request["model"]
                if isinstance(error, ClosedError) and not self._counts[model]["calls"]:
                    self.halt(str(error))
                    raise SetupError(f"Cannot ask the model {model}: {error}") from None
                if self._outages >= OUTAGES_IN_A_ROW:
                    self.halt(f"{self._outages} calls in a row had failed ({error})")
            raise
        self._outages = 0
        return completion

    def _counted(self, model: str, completion: Completion, **counts: int) -> Completion:
        served = filter(None, map(completion.get, ("model", "system_fingerprint")))
        with self._lock:
            self._counts[model].update(counts)
            self._served[model].update(filter(None, [" ".join(map(str, served))]))
        return completion


class DryClient(Client):
    """Sends and stores nothing. It counts each call, and makes up a reply to go on with."""

    def check(self) -> None:
        pass

    def _fresh(
        self, entry: Entry, endpoint: Endpoint, request: dict[str, Any], form: Form
    ) -> Completion:
        # The hash keeps the later requests of two videos apart, as real replies would.
        text = json.dumps(form.sample(entry.name.ljust(TYPICAL_PASSAGE, ".")))
        completion = {"choices": [{"message": {"content": text}}]}
        with self._lock:
            repeated = entry.name in self._asked
            self._asked.add(entry.name)
        counts = {
            "calls": 1,
            "images": len(images_in(request["messages"])),
            "prompt_tokens": estimate_tokens(request["messages"]),
            "completion_tokens": estimate_tokens([{"content": text}]),
        }
        return self._counted(
            request["model"], completion, **({"stored": 1} if repeated else counts)
        )


def too_many_images(count: int, judge: Judge) -> str:
    return f"it takes {count} images in one request; the limit, --max-images, is {judge.max_images}"


def text_of(completion: Completion) -> str:
    message = completion["choices"][0]["message"]
    text = message.get("refusal") or message.get("content")
    if isinstance(text, list):
        parts = (part for part in text if isinstance(part, dict) and part.get("type") == "text")
        text = "".join(str(part.get("text", "")) for part in parts)
    return printable(text) if isinstance(text, str) else ""


def read(completion: Completion, form: Form) -> Mapping[str, Any]:
    choice = completion["choices"][0]
    if choice["message"].get("refusal"):
        raise UnusableError(f"the judge refused: {quote(text_of(completion))}")
    if stop := STOPS.get(str(choice.get("finish_reason"))):
        raise UnusableError(stop)
    return form.read(answer_of(text_of(completion)))
