"""The record that describes a metric, and what its function returns."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from torch import Tensor

from kinemetric.errors import SetupError
from kinemetric.judge.procedure import Procedure
from kinemetric.networks.weights import Weights
from kinemetric.signals.signal import Request, Signal
from kinemetric.stats.intervals import Aggregate, Floats, weighted_mean
from kinemetric.suites.protocol import Protocol, parse_protocol
from kinemetric.video.clip import VideoInfo

MAX_GRID = 200
IMAGING_MODES = ("longer", "shorter", "shorter_centercrop", "None")


@dataclass(frozen=True)
class Options:
    """Settings that change what a metric measures."""

    chunks: int = 10
    weighting: str = "linear"
    fps: float | None = None
    """The frame rate of arrays and frame folders. Like a file's own, it is in no signature."""
    protocol: str = "65f"
    """The editing protocol, with any changes to its assumptions."""
    seed: int = 0
    grid_size: int = 30
    threshold: float = 0.1
    size: int | None = None
    """With the two before it, CHScore's: the shorter side that larger frames are shrunk to."""
    reference: str = "1649"
    """What a metric of a set is measured against: released features, or a folder's label."""
    imaging_mode: str = "longer"
    """Which side of a frame is limited to 512 pixels for MUSIQ."""
    precision: str = "fp32"
    """Or `mixed`, which holds only on a CUDA GPU."""

    @property
    def editing(self) -> Protocol:
        return parse_protocol(self.protocol)

    def __post_init__(self) -> None:
        object.__setattr__(self, "protocol", str(self.editing))
        if not isinstance(self.seed, int) or self.seed < 0:
            raise SetupError(f"seed must be a whole number of 0 or more, not {self.seed!r}")
        if not isinstance(self.chunks, int) or self.chunks < 2:
            raise SetupError(f"chunks must be a whole number of 2 or more, not {self.chunks!r}")
        if self.weighting not in ("linear", "log"):
            raise SetupError(f"weighting must be linear or log, not {self.weighting!r}")
        if self.weighting == "log" and self.chunks == 2:
            raise SetupError("log weighting needs 3 chunks or more: the last chunk's weight is 0")
        if not isinstance(self.grid_size, int) or not 2 <= self.grid_size <= MAX_GRID:
            raise SetupError(f"grid_size must be from 2 to {MAX_GRID}, not {self.grid_size!r}")
        if not 0 <= self.threshold <= 1:
            raise SetupError(f"threshold must be from 0 to 1, not {self.threshold!r}")
        if self.size is not None and not (isinstance(self.size, int) and self.size >= 16):
            raise SetupError(f"size must be a whole number of 16 or more, not {self.size!r}")
        if self.precision not in ("fp32", "mixed"):
            raise SetupError(f"precision must be fp32 or mixed, not {self.precision!r}")
        if self.imaging_mode not in IMAGING_MODES:
            modes = ", ".join(IMAGING_MODES)
            raise SetupError(f"imaging_mode must be one of {modes}, not {self.imaging_mode!r}")
        if self.fps is not None and not 0 < self.fps < math.inf:
            raise SetupError(f"fps must be positive, not {self.fps!r}")


@dataclass(frozen=True)
class Case(VideoInfo):
    """A video, and those of its other inputs that the run's metrics read."""

    source: VideoInfo | None = None
    mask: VideoInfo | None = None
    reference: VideoInfo | None = None
    image: VideoInfo | None = None
    prompt: str = ""
    object: str = ""
    object_b: str = ""
    color: str = ""
    relation: str = ""
    scene: str = ""
    style: str = ""
    action: str = ""
    camera: str = ""
    culture: str = ""
    cuts: tuple[int, ...] = ()


@dataclass(frozen=True)
class Trace:
    """A score over time: `values[i]` is measured on the frames `spans[i]`."""

    spans: Sequence[Sequence[int]]
    values: Floats
    moments: Sequence[int]
    """Frames that show what went wrong, the offending one last."""


@dataclass(frozen=True)
class Score:
    value: float = math.nan
    weight: float = 1.0
    reason: str = ""
    """Why the definition gives no value. Empty when it gives one."""
    trace: Trace | None = None
    note: str = ""
    """What a reader of the value must be told, such as that frames were left out."""
    terms: Mapping[str, float] = field(default_factory=dict)
    """What the value is made from, stored beside it."""
    features: Tensor | None = None
    """For a metric of a set, in place of a value."""
    images: Mapping[int, bytes] = field(default_factory=dict)
    """For a judged metric, in place of a value: what the judge is to see, by frame."""
    replies: Mapping[str, str] = field(default_factory=dict)
    """What the judge said, by step."""
    firsts: Sequence["Score"] = ()
    """For a metric with a quota: the score of the video's first clip, its first two, and so on."""


@dataclass(frozen=True)
class Failure:
    reason: str
    replies: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Plan:
    """What a metric needs of one video. `finish` receives a tensor per request: float64, but
    for a `ClipSignal`'s, which is large. Image files come as a list of bytes."""

    requests: Sequence[Request]
    finish: Callable[..., Score | Failure]


def undefined(reason: str) -> Plan:
    return Plan((), lambda: Score(reason=reason))


def failed(reason: str) -> Plan:
    return Plan((), lambda: Failure(reason))


def official_name(name: str) -> str:
    """A metric's name without its stand-in."""
    return name.partition("~")[0]


@dataclass(frozen=True)
class Reference:
    features: Tensor
    order: Sequence[str] = ()
    """The names, less their suffix, in whose order the other set's rows must stand."""


@dataclass(frozen=True)
class SetRule:
    """How the features of a model's videos become one value."""

    distance: Callable[[Tensor, Tensor], float]
    released: Callable[[str], Reference] | None = None
    """The authors' own reference of that name."""


@dataclass(frozen=True, kw_only=True)
class Metric:
    name: str
    """`suite.metric`, followed by `~stand_in` where the paper's network is swapped."""
    about: str
    title: str = ""
    """Its column's heading in papers, where that is not its name."""
    paper: str
    signals: tuple[Signal, ...]
    plan: Callable[[Case, Options], Plan]
    needs: tuple[str, ...] = ()
    """The fields of `Case` without which it is undefined."""
    uses: tuple[str, ...] = ()
    """Those that it reads if they are given."""
    if_given: bool = False
    """Whether its suite's name selects it only where some video comes with what it needs."""
    portable: bool = True
    """False if it has no stand-in, although its networks are not portable."""
    files: tuple[Weights, ...] = ()
    """What its plan reads, beside its signals."""
    curve: str = ""
    """What its trace shows."""
    higher_is_better: bool = True
    bounds: tuple[float, float] = (0, 1)
    factor: float | Callable[[Options], float] = 1
    """Applied in tables for people, never in result files."""
    decimals: int = 4
    aggregate: Aggregate = weighted_mean
    of_set: SetRule | None = None
    procedure: Procedure | None = None
    """How a judge is asked, if one is."""
    part_of: Callable[[str], str] = lambda video: ""
    """From a video's name to its part of the model's videos. Parts weigh alike."""
    class_of: Callable[[str], str] | None = None
    """The same, from its prompt."""
    oriented: bool = False
    """Whether its plan reads the `size` of its inputs."""
    scenes: bool = False
    """Whether its plan reads the video's `cuts`."""
    quota: int = 0
    """How many clips of a prompt count, if not all. Every video but the first must be a reserve."""
    fixed: Mapping[str, object] = field(default_factory=dict, hash=False)
    """The settings that its plan was made with, for its signature."""
    on_lengths: Callable[[Sequence[float]], None] | None = None
    """Given the videos' lengths in seconds, before any is scored."""
    caveat: str = ""
    """Said under every table that shows it."""
    options: tuple[str, ...] = ()
    """The fields of `Options` that its value depends on."""
    chunked: bool = False
    """Whether its trace holds chunk scores, which are stored with the results."""
    revision: int = 1

    @property
    def suite(self) -> str:
        return self.name.partition(".")[0]

    @property
    def official_name(self) -> str:
        return official_name(self.name)

    @property
    def is_stand_in(self) -> bool:
        return "~" in self.name

    @property
    def weights(self) -> list[Weights]:
        of_signals = (each for signal in self.signals for each in signal.weights)
        return list(dict.fromkeys([*of_signals, *self.files]))

    def display(self, options: Options) -> dict[str, object]:
        """How tables for people show it."""
        return {
            "title": self.title,
            "higher_is_better": self.higher_is_better,
            "factor": self.factor(options) if callable(self.factor) else self.factor,
            "decimals": self.decimals,
            "caveat": self.caveat,
            "of_set": bool(self.of_set),
            **({"mark": self.procedure.mark} if self.procedure else {}),
        }

    def settings(self, options: Options) -> dict[str, object]:
        chosen = {name: getattr(options, name) for name in self.options} | dict(self.fixed)
        chosen |= self.procedure.settings(options.seed) if self.procedure else {}
        return {name: value for name, value in chosen.items() if value is not None}

    def signature(self, options: Options) -> str:
        """How a value was made. Values with unlike signatures are never averaged."""
        revisions = [self.revision, *(signal.revision for signal in self.signals)]
        parts = {"metric": self.name, **self.settings(options)}
        if self.procedure:
            parts |= {"text": self.procedure.wording.digest[:8], "procedure": self.procedure.name}
        else:
            networks = "+".join(each.label for each in self.weights) or "none"
            used = {"fp32", *(signal.precision(options.precision) for signal in self.signals)}
            parts |= {"networks": networks, "precision": min(used)}
        parts["revision"] = ".".join(map(str, revisions))
        return "|".join(f"{key}:{str(value).replace('|', '%7C')}" for key, value in parts.items())


def titled(metrics: Sequence[Metric], titles: Mapping[str, str]) -> list[Metric]:
    """In the order of a table's columns, each under its heading and any stand-in's suffix.
    Those that are not among them follow."""
    return [
        replace(metric, title=title + metric.name.removeprefix(name))
        for name, title in titles.items()
        for metric in metrics
        if metric.official_name == name
    ] + [metric for metric in metrics if metric.official_name not in titles]
