"""CSV that a spreadsheet shows as it is meant: in UTF-8, and with text that stays text."""

import csv
import io
import re

from ..tables import Table

_CONTROL = re.compile(r"[\x00-\x1f\x7f\x85\u2028\u2029]+")
_SIGN = "=+@＝＋－＠-"
_FORMULA_OR_NUMBER = re.compile(rf"[\s\"]*[{_SIGN}]|'|(?!\d{{4}}-\d\d\Z)[\d\s.,]*\d[\d\s.,/%eE+-]*\Z")
"""A month may become a date. Ids and quadkeys would lose their zeros and last digits."""


def to_csv(table: Table, semicolons: bool) -> bytes:
    """`semicolons` is for spreadsheets that are set to decimal commas."""
    delimiter, other = (";", ",") if semicolons else (",", ";")
    # A spreadsheet that expects the other delimiter starts a cell there, whatever the quotes say.
    inner_formula = re.compile(rf"{other}(?=\"*[{_SIGN}])")

    def cell(value: object) -> object:
        if isinstance(value, str):
            text = inner_formula.sub(f"{other}'", _CONTROL.sub(" ", value))
            return f"'{text}" if _FORMULA_OR_NUMBER.match(text) else text
        return str(value).replace(".", ",") if semicolons and isinstance(value, float) else value

    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter)
    writer.writerow(table.columns)
    writer.writerows([cell(row[name]) for name in table.columns] for row in table.rows)
    return text.getvalue().encode("utf-8-sig")
