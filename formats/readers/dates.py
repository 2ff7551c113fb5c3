"""The ways to write a date, and which of them one file can be using."""

import re
from datetime import date
from functools import lru_cache
from typing import get_args

from .records import UnsettledError
from .settings import DateOrder

ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)
CENTURY_TURNS_AT = 70
"""A year of two digits is in the 1900s from here on."""

_MONTH_NAMES = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER"
_MONTHS = {
    name[:length]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, None)
}
_FILLER = re.compile(r"(MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|AT|T|ST|ND|RD|TH|[年月日]")
_TOKEN = re.compile(r"\d+|[^\W\d]+")


class AmbiguousDateError(UnsettledError):
    """Later dates may settle it."""


class DateReader:
    """Each date that can be read in only one order rules the others out for the rest of the file."""

    def __init__(self, order: DateOrder | None) -> None:
        self._is_given = order is not None
        self._orders: set[DateOrder] = {order} if order else set(ORDERS)

    def read(self, text: str) -> date:
        """Raises ValueError for what is no date."""
        readings = _readings(text)
        possible: dict[DateOrder, date] = {
            order: day for order, day in readings.items() if order in self._orders
        }
        if not possible:
            if readings and not self._is_given:
                raise UnsettledError(
                    f"the date {text} is {' or '.join(readings)}, unlike others in the file. A spreadsheet "
                    "may have turned some round: export it again, or choose with --date-order"
                )
            raise ValueError(f"no such {min(self._orders)} date" if self._is_given else "no such date")
        self._orders = set(possible)
        if len(days := set(possible.values())) > 1:
            raise AmbiguousDateError(
                f"the date {text} can be {' or '.join(f'{day.day} {day:%B %Y}' for day in sorted(days))}, "
                f"and no other date settles it: add --date-order {' or '.join(possible)}"
            )
        return days.pop()


@lru_cache(maxsize=4096)
def _readings(text: str) -> dict[DateOrder, date]:
    tokens = [token for token in _TOKEN.findall(text) if not _FILLER.fullmatch(token)]
    numbers = [token for token in tokens if token.isdecimal() and len(token) in (1, 2, 4)]
    months = [str(_MONTHS[token]) for token in tokens if token in _MONTHS]
    if len(tokens) != 3 or len(numbers) + len(months) != 3 or len(months) > 1:
        raise ValueError("not a known way to write a time")
    first, middle, last = numbers[0], months[0] if months else numbers[1], numbers[-1]
    year_first, day_first = (first, middle, last), (last, middle, first)
    month_first = day_first if months else (last, first, middle)
    if len(first) == 4:
        day_first = month_first = year_first
    elif len(last) == 4 and months:
        year_first = day_first
    readings = {}
    for order, (year, month, day) in zip(ORDERS, (day_first, month_first, year_first), strict=True):
        century = 0 if len(year) == 4 else 1900 if int(year) >= CENTURY_TURNS_AT else 2000
        try:
            if len(year) > 1:
                readings[order] = date(century + int(year), int(month), int(day))
        except ValueError:
            continue
    return readings
