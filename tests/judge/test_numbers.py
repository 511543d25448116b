"""Reading numbers out of an answer."""

import random
import time
from decimal import Decimal

import pytest

from arena.judge.numbers import numerals
from tests.judge.check_histories import answered, findings, item

READINGS = {
    "You owe -$40.": "-40",
    "$-40, −€5, EUR -7, -EUR 8, -US$9 and £ -1": "-40 -5 -7 -8 -9 -1",
    "EUR40, USD-5, Rs.6, -CHF7": "40 -5 6 -7",
    "−5, –6, ‑7, －8, − 9": "-5 -6 -7 -8 -9",
    "+3, ±4, +/-5": "3 4 5",
    "1,234,567.5": "1234567.5",
    "1\u202f234, 5\u00a0678,9, 1'234.5, 1’000, 1_000": "1234 5678.9 1234.5 1000 1000",
    "₹12,34,567.50": "1234567.5",
    "1.234,56 €, 1.234.567": "1234.56 1234567",
    "3,5 kg, 0,125, 1234,567": "3.5 0.125 1234.567",
    ".5, -.25, $.75": "0.5 -0.25 0.75",
    "Wait...5 more. Done.6": "5 6",
    "1e3, 1.5E-3, 2×10^3, 2 x 10⁻², 10^6, 3*10**2": "1000 0.0015 2000 0.02 1000000 300",
    r"$1{,}234$, -\$5, 2 \times 10^{-3}": "1234 -5 0.002",
    "**40**, _41_, -**42**, **-43**, `44`, -**$45**, __46__": "40 41 -42 -43 44 -45 46",
    "余额是40元，温度是-5度": "40 -5",
    "2024年余额-40": "2024 -40",
    "１，２３４．５と100，200": "1234.5 100 200",
    "٤٠ و ١٬٢٣٤٫٥, ४२": "40 1234.5 42",
    "잔액은40원, ב-41, \u200e-\u200e42": "40 41 -42",
    "40kg, 41%, 3rd, 42m², 43m2, a 44-year-old": "40 41 3 42 43 44",
    "10-20, 10–20, 10 - 20, 10 − 20": "10 20 10 20 10 20 10 20",
    "$10-$20, 10%-20%, **10**-**20**": "10 20 10 20 10 20",
    "10kg-20kg, 10 °C–20 °C, 10元-20元": "10 20 10 20 10 20",
    "**10**-20": "10 20",
    "-10--5 and 1, -2, 3": "-10 -5 1 -2 3",
    "2024-01-15": "2024 1 15",
    "- 40\n  - **41**\n* 42\n-43": "40 41 42 -43",
    "the total—40—is due": "40",
    "1,2,3 and [4,5] and [1,-2,300]": "1 2 3 4 5 1 -2 300",
    "9007199254740993": "9007199254740993",
    "A-17, B4, v2.1, x86_64, BC2DF3GH4J, gpt-4.1, А17, A‑17": "",
    "2DF3GH4JBC, 7XKQMPLRTW, 6c07b22, 0x1F, 17-B4, 2024_report, 1.2.3": "",
    "550e8400-e29b-41d4-a716-446655440000 12345678-1234-5678-1234-567812345678": "",
}


def read(text):
    return [numeral.value for numeral in numerals(text)]


def reason(text, value, **keys):
    found = findings(item("number", value=value, **keys), answered(text))
    return found[0].text if found else None


@pytest.mark.parametrize("text", READINGS)
def test_reads(text):
    assert read(text) == [Decimal(each) for each in READINGS[text].split()]


@pytest.mark.parametrize(
    ("text", "default", "other"),
    [
        ("1,234", 1234, 1.234),
        ("1.234", 1.234, 1234),
        ("-1.234", -1.234, -1234),
        ("(40)", 40, -40),
        ("($40)", 40, -40),
        ("40- EUR", 40, -40),
        ("Balance - 40", 40, -40),
        ("It is —40", -40, 40),
        ("from 10 -20", -20, 20),
        ("3,5", 3.5, 5),
        ("12 345", 12, 12345),
    ],
)
def test_an_ambiguous_form_passes_on_one_reading_and_says_so_on_the_other(text, default, other):
    assert reason(text, default) is None
    assert f"is ambiguous, and was read as {default}" in reason(text, other)
    assert "ambiguous" not in reason(text, 77)


@pytest.mark.parametrize(("text", "value"), [("You are at -$40.", -40), ("A cold −5 today.", -5)])
def test_a_sign_is_part_of_the_number(text, value):
    assert reason(text, value) is None
    assert "ambiguous" not in reason(text, -value)


def test_comparison_is_exact():
    assert reason(f"{10**40 + 1:,}", 10**40 + 1) is None
    assert reason(str(10**40), 10**40 + 1, tolerance=0.5)
    assert reason(str(10**400), 10**400) is None
    assert reason("0.10", 0.1) is None
    assert reason("0.4", 0.3, tolerance=0.1) is None
    assert reason("0.4000000000000000001", 0.3, tolerance=0.1)


def test_a_random_number_in_a_random_style_is_read_back():
    draw = random.Random(7)
    styles = [("", "."), (",", "."), ("'", "."), ("_", "."), ("\u202f", ","), (".", ","), ("", ",")]
    for _ in range(3000):
        whole = draw.randrange(10 ** draw.choice([1, 3, 4, 7, 25]))
        fraction = "".join(draw.choices("0123456789", k=draw.choice([0, 1, 2, 4])))
        group, point = draw.choice(styles if fraction else styles[:5])
        digits = f"{whole:,}".replace(",", group) + (point + fraction if fraction else "")
        exponent = draw.choice([0, 0, 0, 12, -7])
        digits += draw.choice(["e{}", "E{:+}", " × 10^{}"]).format(exponent) if exponent else ""
        zero = ord(draw.choice("000０٠०"))
        digits = digits.translate({ord("0") + n: zero + n for n in range(10)})
        sign, money = draw.choice(["", "", "-", "−", "–"]), draw.choice(["", "$", "€", "EUR "])
        mark = draw.choice(["", "**", "_", "`"])
        form = draw.choice(["{m}{s}{c}{d}{m}", "{m}{c}{s}{d}{m}", "{s}{m}{c}{d}{m}"])
        around = draw.choice(["{}", "Order A-17 has {}.", "余额是{}元", "- {} kg", "Итого: {}, да"])
        text = around.format(form.format(m=mark, s=sign, c=money, d=digits))
        assert read(text) == [Decimal(f"{sign and '-'}{whole}.{fraction}e{exponent}")], text


@pytest.mark.parametrize(
    "piece",
    ["9", "1,", "1,23", "111 ", "1.", "-", "*", "a-", "1a", "1_", "_", "1e", "元", "(1", "1-"],
)
def test_a_long_answer_takes_no_long_time(piece):
    began = time.process_time()
    assert reason("3" + piece * (60_000 // len(piece)), 77)
    assert time.process_time() - began < 3


@pytest.mark.parametrize("power", ["e", "e-", "×10^", "×10^-"])
def test_a_huge_exponent_is_never_worked_out(power):
    assert reason("7" + power + "9" * 5000, 7, tolerance=0.5)
