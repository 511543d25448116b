"""Stands for a payment provider. Its books are the file payments.txt."""

from pathlib import Path

BOOKS = Path("payments.txt")


def pay_back(order: int, cents: int, idempotency_key: str) -> str:
    """Like a real provider, it pays only once for each key."""
    entry = f"{idempotency_key}: {cents} cents for order {order}"
    if not BOOKS.exists() or entry not in BOOKS.read_text().splitlines():
        with BOOKS.open("a") as books:
            print(entry, file=books)
    return f"Paid back {cents} cents."
