"""What a judged metric asks: its rubric, its judge and its conversation."""

import ast
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from kinemetric.judge.forms import Form, UnusableError, Verdict
from kinemetric.judge.messages import Message
from kinemetric.remote import RemoteFile

SCORE = "score"
"""The step that every procedure has."""
REASON, LABEL = "reason", "label"
"""Kept with a video's replies, beside the steps of its procedure."""

Texts = Mapping[str, str]
"""The instructions, by step."""


@dataclass(frozen=True)
class OfficialRubric:
    """The authors' text, which they keep as a literal in Python source. It is never run."""

    file: RemoteFile
    variable: str
    steps: Mapping[str, str] | None = None
    """Where the literal is a dictionary: each step's key."""

    @property
    def digest(self) -> str:
        return self.file.sha256

    def read(self) -> Texts:
        (literal,) = (
            ast.literal_eval(statement.value)
            for statement in ast.parse(self.file.fetch().read_bytes()).body
            if isinstance(statement, ast.Assign)
            and ast.unparse(statement.targets[0]) == self.variable
        )
        return (
            {s: literal[key] for s, key in self.steps.items()} if self.steps else {SCORE: literal}
        )


@dataclass(frozen=True)
class PortableRubric:
    texts: Texts

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.texts, sort_keys=True).encode()).hexdigest()

    def read(self) -> Texts:
        return self.texts


@dataclass(frozen=True)
class Shown:
    """A video as the judge meets it: with no name."""

    prompt: str
    images: Mapping[int, bytes]
    """By frame."""


class Ask(Protocol):
    def __call__(
        self, step: str, messages: list[Message], form: Form, questioner: bool = False
    ) -> Mapping[str, Any]: ...


@dataclass(frozen=True)
class Sitting:
    ask: Ask
    texts: Texts
    videos: Sequence[Shown]
    """Those to score: one, unless the procedure is joint."""
    examples: Sequence[Shown]


@dataclass(frozen=True, kw_only=True)
class Procedure:
    name: str
    converse: Callable[[Sitting], Mapping[str, Verdict | UnusableError]]
    """A verdict for each of the sitting's videos, in their order, by the label that it had."""
    official: OfficialRubric
    portable: PortableRubric
    judge: str
    questioner: str = ""
    """Empty if it has none."""
    calls: int = 1
    """Of one sitting."""
    shows: Literal["alone", "examples", "unscored examples", "jointly"] = "alone"
    """How the other models' videos of the same prompt take part."""
    rubric: str = "official"
    compared: tuple[str, ...] = ()
    """The models that are shown side by side."""
    mark: str = ""
    """Follows its name in tables, where the judge or the rubric is not the paper's."""

    @property
    def wording(self) -> OfficialRubric | PortableRubric:
        return self.official if self.rubric == "official" else self.portable

    def settings(self, seed: int) -> dict[str, object]:
        found: dict[str, object] = {"judge": self.judge, "questioner": self.questioner or None}
        found["rubric"] = self.rubric
        if self.compared:
            found["compared"] = "+".join(self.compared)
            found["seed"] = seed if len(self.compared) > 1 else None
        return found
