"""The shapes of reply that we ask for, and reading them as JSON or as plain text."""

import contextlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kinemetric.judge.plain_text import MARKUP, NUMBER, of_one, of_several, reason_for

MAX_CHARACTERS = 200_000
QUOTED = 120
THINKING = "(?:think|thinking|thought|reasoning)[>\\]\u25b7]"
# Within a reply's first words. It is no refusal if the model then carries on.
REFUSAL = re.compile(
    r"\A.{0,80}\b(?:can(?:['\u2019]t| ?not)|unable to|not able to) (?:help|assist|comply|"
    r"(?:view|see|watch|process|analy[sz]e|describe|identify)\b(?: (?:or \w+|the|these|this))* "
    r"(?:image|video|frame|people|content))(?!.*(?:however|but I can\b(?!['\u2019])|\?|\]:))",
    re.I | re.S,
)


class UnusableError(Exception):
    """A call gave nothing that can be scored. It is counted, and the run goes on."""


@dataclass(frozen=True)
class Verdict:
    score: int
    reason: str


def _object(properties: Mapping[str, object]) -> dict[str, object]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def printable(text: str) -> str:
    """As a table can hold it."""
    plain = "\n".join(text.replace("\0", "").splitlines())
    return plain.encode(errors="backslashreplace").decode().strip()


def quote(text: str) -> str:
    return repr(text[:QUOTED] + "..." * (len(text) > QUOTED))


def answer_of(text: str) -> str:
    """What follows any reasoning block, whose numbers are drafts."""
    if len(text) > MAX_CHARACTERS:
        raise UnusableError(f"the reply is longer than {MAX_CHARACTERS:,} characters, the limit")
    # Some chat templates open the block themselves, so the reply may only close it.
    answer = re.split(rf"[<\[\u25c1]/{THINKING}", text, flags=re.I)[-1]
    answer = re.sub("</?answer>", "", answer).strip()
    if re.search(rf"[<\u25c1]{THINKING}|\[THINK\]", answer, re.I) or (text and not answer):
        raise UnusableError("the reply holds reasoning and no answer")
    if not answer:
        raise UnusableError("the reply is empty")
    return answer


def _json_fields(text: str) -> dict[str, Any]:
    with contextlib.suppress(ValueError, RecursionError):
        # It may follow a line of prose, or stand in a code fence.
        found = json.loads(text[text.index("{") :].removesuffix("```"), strict=False)
        if isinstance(found, dict):
            return _lower(found)
    return {}


def _lower(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower().removeprefix("video "): value for key, value in fields.items()}


def _no_score(text: str) -> UnusableError:
    cause = "the judge refused" if REFUSAL.match(text) else "the reply holds no score"
    return UnusableError(f"{cause}: {quote(text)}")


@dataclass(frozen=True)
class Sections:
    """Passages of text. Each name comes with the pattern of its header in a plain reply."""

    headers: Mapping[str, str]

    @property
    def schema(self) -> dict[str, object]:
        return _object({name: {"type": "string"} for name in self.headers})

    def sample(self, text: str) -> object:
        return dict.fromkeys(self.headers, text)

    def read(self, text: str) -> Mapping[str, str]:
        """A reply with no header stands whole for each passage that it lacks."""
        fields = _json_fields(text)
        found = {n: printable(fields[n]) for n in self.headers if isinstance(fields.get(n), str)}
        if REFUSAL.match(said := " ".join(found.values()) or text):
            raise _no_score(said)
        if found and not any(found.values()):
            raise UnusableError("the reply is empty")
        named = "|".join(f"(?P<{name}>{header})" for name, header in self.headers.items())
        marks = [] if found else list(re.finditer(rf"\[(?:{named})\]{MARKUP}:\**", text, re.I))
        ends = [mark.start() for mark in marks[1:]] + [len(text)]
        for mark, end in zip(marks, ends, strict=False):
            found[str(mark.lastgroup)] = text[mark.end() : end].strip("*# \n")
        return {name: found.get(name, text) for name in self.headers}


@dataclass(frozen=True)
class Grades:
    """A whole number from 1 to `top` for each label, with its reason."""

    labels: Sequence[str]
    top: int
    opening: tuple[str, ...] = ()
    """Passages to write before the reason."""

    @property
    def schema(self) -> dict[str, object]:
        # The reason comes first, so that the score follows from it.
        texts = {name: {"type": "string"} for name in (*self.opening, "reason")}
        one = _object(texts | {"score": {"type": "integer", "enum": [*range(1, self.top + 1)]}})
        return one if len(self.labels) == 1 else _object(dict.fromkeys(self.labels, one))

    def sample(self, text: str) -> object:
        return {label: {"reason": text, "score": 1} for label in self.labels}

    def read(self, text: str) -> Mapping[str, Verdict | UnusableError]:
        fields = _json_fields(text)
        verdicts: dict[str, Verdict | UnusableError] = {}
        for label in self.labels:
            try:
                verdicts[label] = (
                    self._of_json(fields, label, text) if fields else self._of_text(text, label)
                )
            except UnusableError as error:
                verdicts[label] = error
        return verdicts

    def _of_json(self, fields: dict[str, Any], label: str, text: str) -> Verdict:
        own = fields.get(label.lower(), fields if len(self.labels) == 1 else {})
        own = _lower(own) if isinstance(own, dict) else {"score": own}
        if not (found := re.fullmatch(NUMBER, str(own.get("score")))):
            raise _no_score(text)
        return Verdict(self._checked(found), printable(str(own.get("reason") or "")))

    def _of_text(self, text: str, label: str) -> Verdict:
        several = len(self.labels) > 1
        found = of_several(text, label, self.labels) if several else of_one(text, label)
        if len(scores := {self._checked(each) for each in found}) > 1:
            raise UnusableError(f"the reply gives several scores: {sorted(scores)}")
        if not scores:
            raise _no_score(text)
        return Verdict(scores.pop(), reason_for(found[-1], several))

    def _checked(self, found: re.Match[str]) -> int:
        number = float(found["number"].replace(",", "."))
        if number not in range(1, self.top + 1) or int(found["scale"] or self.top) != self.top:
            given = "/".join(filter(None, found.group("number", "scale")))
            raise UnusableError(f"the score {given} is not a whole number from 1 to {self.top}")
        return int(number)


Form = Sections | Grades
