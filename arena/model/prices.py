"""What a model's tokens cost. The price of a model that is not listed is unknown, not 0."""

from dataclasses import astuple, dataclass, field, replace
from functools import cache
from pathlib import Path

from arena import records
from arena.errors import UsageError
from arena.load.files import check_format, read_toml
from arena.model.billing import Billed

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
    date: str = field(default="", compare=False)
    cache_write_long: float | None = None
    """For an entry that is kept an hour or more. At least twice `input` if absent."""
    long_prompt: int | None = None
    long_prompt_factor: float = 1
    """The most by which a rate rises when the prompt has over `long_prompt` tokens."""
    reasons: bool = True
    """It may reason unasked, so a reply's length says nothing of its cost."""

    def cost(self, used: Billed) -> float:
        cached, written = min(used.cached, used.prompt), min(used.written, used.prompt)
        long = min(used.written_long, written)
        write = self.input if self.cache_write is None else self.cache_write
        write_long = self.cache_write_long
        millionths = (
            max(0, used.prompt - cached - written) * self.input
            + cached * (self.input if self.cached_input is None else self.cached_input)
            + (written - long) * write
            + long * (max(write, 2 * self.input) if write_long is None else write_long)
            + used.output * self.output
        )
        is_long = self.long_prompt is not None and used.prompt > self.long_prompt
        return millionths / 1e6 * (self.long_prompt_factor if is_long else 1)


@dataclass(frozen=True, slots=True)
class _Table:
    format: int
    source: str = ""
    date: str = ""
    defaults: dict[str, str] = field(default_factory=dict)
    models: dict[str, Price] = field(default_factory=dict)


def load_prices(override: Path | None = None) -> dict[str, Price]:
    """By the model's exact name: a dated snapshot may cost more than its alias."""
    tables = [_bundled(), *([_read(override)] if override else [])]
    return {
        name: replace(price, date=price.date or table.date)
        for table in tables
        for name, price in table.models.items()
    }


def default_models() -> dict[str, str]:
    """Of live mode, by wire."""
    return dict(_bundled().defaults)


@cache
def _bundled() -> _Table:
    return _read(TABLE)


def _read(path: Path) -> _Table:
    data = read_toml(path)
    check_format(data, path)
    table = records.build(_Table, data | {"date": str(data.get("date", ""))}, str(path))
    for name, price in table.models.items():
        if any(isinstance(figure, int | float) and figure < 0 for figure in astuple(price)):
            raise UsageError(f"{path}: models.{name} holds a figure below 0; correct it")
    return table
