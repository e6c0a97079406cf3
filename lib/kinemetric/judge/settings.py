"""Which model judges, where it is, and how much it may be asked."""

from dataclasses import dataclass, field

from kinemetric.errors import SetupError

MAX_CONCURRENCY = 512


@dataclass(frozen=True)
class Judge:
    """The settings of the metrics that ask a chat model."""

    model: str = ""
    """By default each paper's own."""
    questioner: str = ""
    """For the chain's two questions. By default the paper's with its judge, and else `model`."""
    rubric: str = ""
    """Either official or portable. By default the same as the run's networks."""
    max_calls: int | None = None
    max_images: int = 500
    """In one request."""
    concurrency: int = 32
    retries: int = 5
    time_limit: float | None = None
    """Seconds after which no call starts."""
    ask_again: bool = False
    """Whether to pay again for stored replies that gave no score."""
    base_url: str = field(default="", repr=False)
    key: str = field(default="", repr=False)
    """By default `OPENAI_API_KEY`, as `base_url` is `OPENAI_BASE_URL`."""
    questioner_base_url: str = field(default="", repr=False)
    questioner_key: str = field(default="", repr=False)
    """By default the judge's."""

    def __post_init__(self) -> None:
        if self.rubric not in ("", "official", "portable"):
            raise SetupError(f"rubric must be official or portable, not {self.rubric!r}")
        least = {"max_calls": 0, "max_images": 1, "concurrency": 1, "retries": 0}
        for name, low in least.items():
            value = getattr(self, name)
            if (name, value) != ("max_calls", None) and not (
                isinstance(value, int) and value >= low
            ):
                raise SetupError(f"{name} must be a whole number of {low} or more, not {value!r}")
        if self.concurrency > MAX_CONCURRENCY:
            raise SetupError(f"concurrency must be at most {MAX_CONCURRENCY}")
        if self.time_limit is not None and not self.time_limit > 0:
            raise SetupError(f"the time limit must be positive, not {self.time_limit!r}")

    @property
    def is_named(self) -> bool:
        """A key that merely lies in the environment is no wish to spend money."""
        return bool(self.model or self.key)
