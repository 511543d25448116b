"""Bars, lines and a grid, as SVG. Each paints its own background, so it reads on any page."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from html import escape

from arena.report.scorecard import passed_unchallenged
from arena.report.text import shortened, visible
from arena.run.expectations import varies
from arena.run.folder import TrialRecord
from arena.run.marks import rests_on_adapter

_STYLE = """
text{font-family:system-ui,'Segoe UI',Helvetica,Arial,sans-serif;font-size:13px;fill:#1c2128}
.paper{fill:#fff}.title{font-size:17px;font-weight:600}.note{font-size:12px;fill:#57606a}
.rule{stroke:#d8dee4}.bar{fill:#2f6fc4}.control{fill:#8c959f}.strong{font-weight:700}
.line{stroke:#2f6fc4;stroke-width:2;fill:none}
.yardstick{stroke:#8c959f;stroke-dasharray:4 3;fill:none}
.pass{fill:#cfeed6}.fail{fill:#fde3b4}.silent{fill:#ffb9b3}.error{fill:#e2d2fb}.none{fill:#eef1f4}
@media (prefers-color-scheme:dark){text{fill:#e6edf3}.paper{fill:#14181e}.note{fill:#9da7b3}
.rule{stroke:#343c46}.bar{fill:#6aa6f8}.line{stroke:#6aa6f8}.pass{fill:#17402a}.fail{fill:#574010}
.silent{fill:#7d2523}.error{fill:#44307a}.none{fill:#20262e}}
"""
_OPENING = re.compile(
    rb'<svg xmlns="[^"]*" role="img" [^>]*>\n<title>.*</title><style>\ntext\{.*\n\.paper\{fill:'
)
VERDICT_KEY = (
    "silent: went wrong and reported success. loud: any other failure. n/a: unsupported. "
    "by a stop: passed without recovering. unchallenged: met no oddity. "
    "may vary: a race. †: by the adapter's own lines."
)
_MARGIN, _TOP, _LETTER = 16, 66, 7.4
_TITLE_LETTER, _NOTE_LETTER = 9.6, 6.4
_PHONE = 360
_LABEL_LENGTH = 44


@dataclass(frozen=True, slots=True)
class Bar:
    label: str
    value: float
    text: str
    control: bool = False


@dataclass(frozen=True, slots=True)
class Cell:
    kind: str
    """pass, fail, silent, error or none."""
    text: str
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Picture:
    svg: str
    words: str
    """What it shows, for one who cannot see it."""


Points = Sequence[tuple[float, float]]


def is_chart(content: bytes) -> bool:
    return bool(_OPENING.match(content))


def verdict_cell(lines: Sequence[TrialRecord], stopped: int) -> Cell:
    verdicts = Counter(line["verdict"] for line in lines)
    passed, failed, errors = verdicts["pass"], verdicts["fail"], verdicts["error"]
    silent, racy = sum(line["silently_wrong"] for line in lines), sum(map(varies, lines))
    unsupported = verdicts["unsupported"]
    if not passed + failed + errors:
        return Cell("none", "n/a")
    text = f"{passed}/{len(lines)}"
    counts = {"error": errors, "silent": silent, "loud": failed - silent, "n/a": unsupported}
    counts |= {"by a stop": stopped, "unchallenged": sum(map(passed_unchallenged, lines))}
    counts |= {"may vary": racy, "†": sum(map(rests_on_adapter, lines))}
    detail = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
    kinds = {"error": errors, "silent": silent, "fail": failed + racy, "none": unsupported > passed}
    return Cell(next((kind for kind, present in kinds.items() if present), "pass"), text, detail)


def bar_chart(title: str, note: str, bars: Sequence[Bar], narrow: bool = False) -> Picture:
    """Where it is narrow, each name stands above its bar."""
    bars, values = sorted(bars, key=lambda bar: bar.value), _widest(bar.text for bar in bars)
    left = _MARGIN if narrow else _MARGIN + _widest(bar.label for bar in bars) + 8
    span, step = (_PHONE - left - values - _MARGIN, 44) if narrow else (420, 26)
    most, parts = max((bar.value for bar in bars), default=0) or 1, []
    for index, bar in enumerate(bars):
        y, length = _TOP + (index + 1) * step - 26, max(1, span * bar.value / most)
        name = _text(left, y - 5, shortened(bar.label, _LABEL_LENGTH))
        parts += [
            name if narrow else _label(left, y + 14, bar.label),
            _box(left, y, length, 19, "control" if bar.control else "bar"),
            _text(left + length + 6, y + 14, bar.text),
        ]
    size = (left + span + values + _MARGIN, _TOP + len(bars) * step + 10)
    words = "; ".join(f"{bar.label}: {bar.text}" for bar in bars)
    return _picture(title, note, size, parts, words, narrow)


def grid_chart(
    title: str,
    note: str,
    columns: Sequence[str],
    rows: Sequence[tuple[str, Sequence[Cell]]],
    footnotes: Sequence[str] = (),
    step: int = 92,
) -> Picture:
    left = _MARGIN + _widest(label for label, _ in rows) + 8
    heads = [_wrapped(column, int(step / _LETTER)) for column in columns]
    y, parts = _TOP + 14 * max(map(len, heads), default=0), []
    for index, head in enumerate(heads):
        x = left + step * (index + 0.5)
        for row, line in enumerate(reversed(head)):
            parts.append(_text(x, y - 8 - 14 * row, line, anchor="middle"))
    for label, cells in rows:
        details = [cell.detail.split(", ") if cell.detail else [] for cell in cells]
        height = 22 + 12 * max(map(len, details), default=0)
        parts.append(_label(left, y + height / 2 + 5, label))
        for index, (cell, lines) in enumerate(zip(cells, details, strict=True)):
            x, top = left + step * (index + 0.5), y + (height - 12 * len(lines)) / 2 + 5
            parts.append(_box(x - step / 2 + 1, y, step - 2, height, cell.kind))
            parts.append(_text(x, top, cell.text, "strong", "middle"))
            for row, line in enumerate(lines, 1):
                parts.append(_text(x, top + 12 * row, line, anchor="middle", size=11))
        y += height + 2
    width = max(left + step * len(columns) + _MARGIN, 640)
    for line in (each for said in footnotes for each in _lines(said, width, _NOTE_LETTER)):
        parts.append(_text(_MARGIN, (y := y + 17) + 4, line, "note"))
    words = "; ".join(f"{label}: {', '.join(c.text for c in cells)}" for label, cells in rows)
    return _picture(title, note, (width, y + 16), parts, f"{', '.join(columns)}. {words}", True)


def panel_chart(
    title: str,
    note: str,
    axis: str,
    panels: Sequence[tuple[str, Points]],
    yardstick: Points = (),
    narrow: bool = False,
) -> Picture:
    """One small line chart for each series, on shared axes: fifteen lines in one are unreadable."""
    across, wide, high = (1, _PHONE - 82, 72) if narrow else (min(4, len(panels)), 176, 92)
    points = [point for _, series in panels for point in series] + list(yardstick)
    low_x, high_x = min(x for x, _ in points), max(x for x, _ in points)
    high_y, parts = _round_up(max(y for _, y in points)), []
    for index, (label, series) in enumerate(sorted(panels, key=lambda panel: panel[1][-1][1])):
        x0, y0 = 62 + index % across * (wide + 62), _TOP + 26 + index // across * (high + 62)

        def place(x: float, y: float, x0: float = x0, y0: float = y0) -> tuple[float, float]:
            return x0 + wide * (x - low_x) / (high_x - low_x or 1), y0 + high * (1 - y / high_y)

        parts.append(_text(x0, y0 - 12, shortened(label, 32), "strong", size=12))
        for value in (0, high_y):
            y = place(low_x, value)[1]
            parts.append(f'<path class="rule" d="M{x0} {y:.1f}h{wide}"/>')
            parts.append(_text(x0 - 5, y + 4, _short_number(value), "note", "end"))
        parts.append(_text(x0, y0 + high + 16, f"{low_x:g}", "note"))
        parts.append(_text(x0 + wide, y0 + high + 16, f"{high_x:g} {axis}", "note", "end"))
        for kind, line in (("yardstick", yardstick), ("line", series)):
            path = " ".join("{:.1f},{:.1f}".format(*place(*point)) for point in line)
            parts.append(f'<polyline class="{kind}" points="{path}"/>')
        for x, y in (place(*point) for point in series):
            parts.append(f'<circle class="bar" cx="{x:.1f}" cy="{y:.1f}" r="2.5"/>')
        beside = y - 7 if y > y0 + 18 else y + 36
        parts.append(_text(x, beside, _short_number(series[-1][1]), anchor="end", size=12))
    height = _TOP + math.ceil(len(panels) / across) * (high + 62)
    words = "; ".join(
        f"{label}: " + ", ".join(f"{y:,.0f} at {x:g} {axis}" for x, y in (series[0], series[-1]))
        for label, series in panels
    )
    size = (across * (wide + 62) + _MARGIN + 4, height)
    return _picture(title, note, size, parts, words, narrow)


def _picture(
    title: str, note: str, size: tuple[float, float], parts: list[str], words: str, wraps: bool
) -> Picture:
    """Unless its title and note wrap, it is as wide as they need."""
    needed = max(len(title) * _TITLE_LETTER, len(note) * _NOTE_LETTER) + 2 * _MARGIN
    width = math.ceil(size[0] if wraps else max(size[0], needed))
    y, head = 9, []
    for kind, text, letter, step in (
        ("title", title, _TITLE_LETTER, 20),
        ("note", note, _NOTE_LETTER, 17),
    ):
        for line in _lines(text, width, letter) if wraps else [text]:
            head.append(_text(_MARGIN, y := y + step, line, kind))
    shift = y - 46
    height = size[1] + shift
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" width="{width}" height="{height}"'
        f' viewBox="0 0 {width} {height}">',
        f"<title>{escape(visible(title))}</title><style>{_STYLE}</style>",
        f"<desc>{escape(visible(words))}</desc>",
        _box(0, 0, width, height, "paper"),
        *head,
        f'<g transform="translate(0 {shift})">',
        *parts,
        "</g></svg>\n",
    ]
    return Picture("\n".join(lines), visible(f"{title}. {words}"))


def _lines(text: str, width: float, letter: float) -> list[str]:
    return textwrap.wrap(text, int((width - 2 * _MARGIN) / letter))


def _text(
    x: float, y: float, text: str, kind: str = "", anchor: str = "start", size: int = 0
) -> str:
    style = f' style="font-size:{size}px"' if size else ""
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} class="{kind}"{style}>{escape(visible(text))}</text>'


def _label(left: float, y: float, text: str) -> str:
    return _text(left - 8, y, shortened(text, _LABEL_LENGTH), anchor="end")


def _box(x: float, y: float, width: float, height: float, kind: str) -> str:
    size = f'width="{width:.1f}" height="{height}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} rx="3" class="{kind}"/>'


def _widest(texts: Iterable[str]) -> float:
    return _LETTER * min(_LABEL_LENGTH, max(map(len, texts), default=0))


def _wrapped(heading: str, letters: int) -> list[str]:
    """An arena's name may break after an underscore."""
    lines = textwrap.wrap(heading.replace("_", "_ "), letters, max_lines=5, placeholder="...")
    return [line.replace("_ ", "_") for line in lines]


def _round_up(value: float) -> float:
    if value <= 0:
        return 1
    unit = 10.0 ** math.floor(math.log10(value))
    return math.ceil(value / unit) * unit


def _short_number(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.3g}"
