"""The numbers in a text, read as people and models write them. Words such as "two" are not read."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import MAX_PREC, Context, Decimal

_THIN = "\u202f"
_ALIKE = {
    **dict.fromkeys("‐‑‒–﹣－", "-"),
    **dict.fromkeys("\u00a0\u2007\u2008\u2009\u200a", _THIN),
    **dict.fromkeys("’ʼ٬", "'"),
    **dict.fromkeys("．٫", "."),
    "―": "—",
    "（": "(",
    "）": ")",
    "％": "%",
}
_RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺−", "0123456789-+-")
# Between other digits, this comma parts clauses.
_WIDE_GROUP = re.compile("(?<=[０-９])，(?=[０-９]{3})")

# Only a known code tells EUR40 from INV40. With a space between, any word may stand there.
_CURRENCY = (
    "(?:USD|EUR|GBP|JPY|CNY|RMB|INR|CHF|CAD|AUD|NZD|HKD|SGD|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|KRW|Rs)"
)
_EMPHASIS = "[*_`]{0,4}"
_SPACE = f"[ {_THIN}]"
_MONEY = rf"(?:(?:[A-Z]{{0,3}}\\?\$|{_CURRENCY}\.?){_SPACE}?{_EMPHASIS})?"
# Repeats are possessive or bounded, so that no input makes a pattern go back over it.
_NAME = r"[A-Za-z0-9]*+(?:(?:-|_++|(?<=\d)\.(?=\d))[A-Za-z0-9]++)*+"
_POWER = r"(?:(?:\^|\*\*)(?:[({][-−+]?\d++[)}]|[-−+]?\d++)|[⁻⁺]?[⁰¹²³⁴-⁹]++)"
_TOKEN = re.compile(
    rf"""
      [0-9a-fA-F]{{8}}(?:-[0-9a-fA-F]{{4}}){{3}}-[0-9a-fA-F]{{12}}
    | {_CURRENCY}(?=-?\d)
    | [A-Za-z]{_NAME}
    | (?: 10(?!\*\*-)(?P<power>{_POWER})
        | (?P<digits>\d++(?:[.,'_{_THIN}]\d++)*+|(?<![^\W_])(?<![.)\]])\.\d++(?!\.\d))
          (?: [eE](?P<exponent>[-−+]?\d++)
            | {_SPACE}?(?:[×x*·⋅]|\\times|\\cdot){_SPACE}?10(?P<scale>{_POWER}) )?
      )
      (?: (?P<unit>[kcm]?m[23]\b)
        | (?P<name>(?=-?[A-Za-z]++\d|_++[A-Za-z0-9]|[A-Z]{{5}}){_NAME})
        | (?P<twice>{_SPACE}?°?[^\W\d_]{{1,6}})(?=-[\d.,]{{1,20}}(?P=twice))
        | [°%]?[A-Za-z]*+(?:/[A-Za-z]++(?!\d))?
      )
    """,
    re.VERBOSE,
)
_SIGN = re.compile(rf"(?P<dash>[-−—])(?P<gap>{_SPACE}*){_EMPHASIS}{_MONEY}\Z")
_JOINED = re.compile(r"""[*_`$%)"']*""")
_BRACKET = re.compile(rf"\({_EMPHASIS}{_MONEY}\Z")
_CLOSING = re.compile(rf"{_SPACE}?\$?{_EMPHASIS}\)")
_TRAILING_MINUS = re.compile(r"[-−](?![\w$*-])")
_SPACED_GROUPS = re.compile(r"(?: \d{3}(?!\d)){1,12}(?:[.,]\d{1,12})?")
_CODE_BEFORE = re.compile(rf"{_CURRENCY}\Z")
_REACH = 20
"""How far before its digits a number's sign may stand."""

_PLAIN = re.compile(r"\d*+\.?\d*+")
_GROUPED = re.compile(
    rf"(?P<whole>[1-9]\d{{0,2}}(?P<mark>[.,'_{_THIN}])\d{{3}}(?:(?P=mark)\d{{3}})*+"
    r"|[1-9]\d?(?:,\d\d(?=,))++,\d{3})"
    r"(?:(?P<point>[.,])(?P<fraction>\d++))?"
)
_ONE_MARK = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_DECIMAL_COMMA = re.compile(r"\d++,\d++")


@dataclass(frozen=True, slots=True)
class Numeral:
    value: Decimal
    written: str
    others: tuple[Decimal, ...] = ()
    """What an ambiguous form could also mean. No check passes on these."""


def numerals(text: str) -> Iterator[Numeral]:
    text = _tidied(text)
    shape = text.translate({ord(each): _shape(each) for each in set(text)})
    previous = None
    for token in _TOKEN.finditer(shape):
        if token["name"] is None and (token["digits"] or token["power"]):
            yield from _read(token, previous, text)
            previous = token.end()


def bounds(value: float, tolerance: float) -> tuple[Decimal, Decimal]:
    """Exact, and in decimal as the item wrote them. Comparing with these is cheap at any size."""
    middle, reach = (Decimal(repr(n) if isinstance(n, float) else n) for n in (value, tolerance))
    exact = Context(prec=MAX_PREC)
    reach = max(reach, Decimal(0))
    return exact.subtract(middle, reach), exact.add(middle, reach)


def _tidied(text: str) -> str:
    """Without invisible marks, such as those of direction, and with TeX's separators plain."""
    text = text.translate({ord(c): None for c in set(text) if unicodedata.category(c) == "Cf"})
    return _WIDE_GROUP.sub(",", text).replace("{,}", ",").replace("\\,", _THIN)


def _shape(character: str) -> str:
    """One character for all that play the same part in a number."""
    if character.isascii():
        return character
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character) == "Sc":
        return "$"
    # Scripts with capitals put spaces between words, so there a letter beside a digit is a name's.
    if character.lower() != character.upper():
        return "a"
    return _ALIKE.get(character, character)


def _read(token: re.Match[str], previous: int | None, text: str) -> Iterator[Numeral]:
    shape, (start, end) = token.string, token.span()
    values, others = _magnitudes(token)
    if not values:
        return
    if power := token["power"] or token["exponent"] or token["scale"]:
        values[-1], others = _scaled(values[-1], power), [_scaled(each, power) for each in others]
    elif groups := _SPACED_GROUPS.match(shape, end):
        joined = _grouped((token[0] + groups[0]).replace(" ", _THIN))
        others, end = ([joined], groups.end()) if joined else (others, end)
    reach = max(start - _REACH, previous or 0)
    negative = doubtful = False
    if sign := _SIGN.search(shape, reach, start):
        negative, doubtful = _meaning(sign, previous)
        start = sign.start() if negative or doubtful else start
    elif (close := _CLOSING.match(shape, end)) and (
        bracket := _BRACKET.search(shape, reach, start)
    ):
        doubtful, start, end = True, bracket.start(), close.end()
    elif _TRAILING_MINUS.match(shape, end):
        doubtful, end = True, end + 1
    if negative:
        values[0], others = values[0].copy_negate(), [each.copy_negate() for each in others]
    if doubtful:
        others.append(values[0].copy_negate())
    written = text[start:end]
    yield Numeral(values[0], written, tuple(others))
    yield from (Numeral(value, written) for value in values[1:])


def _magnitudes(token: re.Match[str]) -> tuple[list[Decimal], list[Decimal]]:
    """The numbers that a run of digits and separators stands for, and its other readings."""
    digits = token["digits"] or "1"
    if "," in digits and _in_array(token):
        return _listed(digits), []
    if _ONE_MARK.fullmatch(digits):
        whole, decimal = Decimal(re.sub("[.,]", "", digits)), Decimal(digits.replace(",", "."))
        return ([whole], [decimal]) if "," in digits else ([decimal], [whole])
    if _PLAIN.fullmatch(digits):
        return [Decimal(digits)], []
    if grouped := _grouped(digits):
        return [grouped], []
    if _DECIMAL_COMMA.fullmatch(digits):
        return [Decimal(digits.replace(",", "."))], _listed(digits)
    return _listed(digits), []


def _grouped(digits: str) -> Decimal | None:
    match = _GROUPED.fullmatch(digits)
    if match is None or match["point"] == (match["mark"] or ","):
        return None
    return Decimal(re.sub(r"\D", "", match["whole"]) + "." + (match["fraction"] or ""))


def _listed(digits: str) -> list[Decimal]:
    """What is still no number once it is split, such as 1.2.3, is a version or a date."""
    return [Decimal(each) for each in re.split(f"[,'{_THIN}]", digits) if _PLAIN.fullmatch(each)]


def _in_array(token: re.Match[str]) -> bool:
    start, end = token.span("digits")
    before = token.string[max(0, start - 2) : start].removesuffix("-")
    return before.endswith(("[", ",")) and token.string.startswith(("]", ","), end)


def _scaled(value: Decimal, power: str) -> Decimal:
    power = power.translate(_RAISED)
    # Decimal refuses a longer exponent. Cut to this, it is still beyond any value of an item.
    size = int(re.sub(r"\D", "", power).lstrip("0")[:15] or 0)
    return Decimal(f"{value:f}e{-size if '-' in power else size}")


def _meaning(sign: re.Match[str], previous: int | None) -> tuple[bool, bool]:
    """Whether a dash before a number is read as a minus, and whether that is in doubt."""
    shape, at = sign.string, sign.start()
    before = shape[max(0, at - _REACH) : at]
    since = shape[previous:at] if previous is not None and at - previous <= _REACH else None
    if since is not None and _JOINED.fullmatch(since.strip() if sign["gap"] else since):
        return False, False  # A range or a difference.
    if sign["dash"] == "−":
        return not before.endswith("+/"), False
    if sign["gap"]:
        bullet = not before.rpartition("\n")[2].strip(" \t>")
        return False, not bullet
    if since in ("-", "—") or _CODE_BEFORE.search(before):
        return True, False
    last = before[-1:] or " "
    # Hebrew joins its prefixes to a number with a hyphen.
    if before.endswith("+/") or unicodedata.bidirectional(last) == "R":
        return False, False
    if last == "-" or (last.isalnum() and (last.isascii() or sign["dash"] == "—")):
        return False, True
    return True, sign["dash"] == "—" or since == " "
