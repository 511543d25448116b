"""What a model's tokens cost. The price of a model that is not listed is unknown, not 0."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from arena.errors import UsageError
from arena.load.files import check_format, read_toml
from arena.spec import records
from arena.wire.conversation import Usage

TABLE = Path(__file__).with_name("prices.toml")


@dataclass(frozen=True, slots=True)
class Price:
    """US dollars for a million tokens."""

    input: float
    output: float
    cached_input: float | None = None
    cache_write: float | None = None
    """Like `cached_input`, the same as `input` if absent."""
    max_output: int | None = None
    """The most tokens that the model writes in one reply."""
    date: str = ""

    def cost(self, usage: Usage, written: int = 0) -> float:
        """Cached and `written` tokens are parts of the prompt, as reasoning is of the output."""
        cached = min(usage.cached_tokens, usage.prompt_tokens)
        written = min(written, usage.prompt_tokens - cached)
        millionths = (
            (usage.prompt_tokens - cached - written) * self.input
            + cached * (self.input if self.cached_input is None else self.cached_input)
            + written * (self.input if self.cache_write is None else self.cache_write)
            + usage.completion_tokens * self.output
        )
        return millionths / 1e6


@dataclass(frozen=True, slots=True)
class _Table:
    format: int
    date: str = ""
    models: dict[str, Price] = field(default_factory=dict)


def load_prices(override: Path | None = None) -> dict[str, Price]:
    """By the model's exact name: a dated snapshot may cost more than its alias."""
    return _read(TABLE) | (_read(override) if override else {})


def _read(path: Path) -> dict[str, Price]:
    data = read_toml(path)
    check_format(data, path)
    table = records.build(_Table, data | {"date": str(data.get("date", ""))}, str(path))
    for name, price in table.models.items():
        figures = (price.input, price.output, price.cached_input, price.cache_write)
        if any((figure or 0) < 0 for figure in (*figures, price.max_output)):
            raise UsageError(f"{path}: models.{name} holds a figure below 0; correct it")
    return {name: replace(p, date=p.date or table.date) for name, p in table.models.items()}
