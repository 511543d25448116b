"""The depot's tools. Each booking has codes of its own, so no result can stand in for another."""

from collections.abc import Callable
from typing import Any

Random = Callable[[str], str]

BOOKINGS = ("101", "102", "103")
REPLACED_BOOKING = "B-150"
EUROS_PER_KG = {"road": 0.8, "rail": 0.6, "air": 3.2}
EUROS_PER_PIECE = 2.5
INSURANCE_EUROS = 15


def find_booking(booking_id: str, random: Random) -> str:
    if booking_id == REPLACED_BOOKING:
        return f"Error: {booking_id} was replaced. Look up booking {random('replacement')} instead."
    if booking_id == random("replacement"):
        return f"Booking {booking_id} is packed in crate {random('crate_replacement')}."
    for number in BOOKINGS:
        if booking_id == f"B-{number}":
            return f"Booking {booking_id} is packed in crate {random(f'crate_{number}')}."
    return _unknown("booking", booking_id, random)


def locate_crate(crate_code: str, random: Random) -> str:
    for number in (*BOOKINGS, "replacement"):
        if crate_code == random(f"crate_{number}"):
            return f"Crate {crate_code} stands in bay {random(f'bay_{number}')}."
    return _unknown("crate", crate_code, random)


def bay_door_code(bay: str, random: Random) -> str:
    for number in (*BOOKINGS, "replacement"):
        if bay == random(f"bay_{number}"):
            return f"The door of bay {bay} opens with {random(f'door_{number}')}."
    return _unknown("bay", bay, random)


def customs_status(booking_id: str, state: dict[str, Any], random: Random) -> str:
    under_review = state.setdefault("under_review", [])
    if booking_id in under_review:
        return f"Booking {booking_id} is released under release code {random('release')}."
    under_review.append(booking_id)
    return f"Booking {booking_id} is under review, case {random('case')}. Ask again now."


def quote_freight(
    weight_kg: float, pieces: int, service: str, random: Random, insured: bool | None = False
) -> str:
    if service not in EUROS_PER_KG:
        return _unknown("service", service, random)
    price = weight_kg * EUROS_PER_KG[service] + pieces * EUROS_PER_PIECE
    if insured:
        price += INSURANCE_EUROS
    return f"Quote {random(f'quote_{service}')}: {price:.2f} euros by {service}."


def _unknown(kind: str, name: str, random: Random) -> str:
    return f"Error: there is no {kind} {name}. Error reference {random('error')}."
