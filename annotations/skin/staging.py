"""The T category of a melanoma, after the eighth edition of the AJCC's rules."""

from decimal import Decimal

from annotations.skin.lengths import TENTH, to_tenths

_T1B_FROM_MM = Decimal("0.8")
_UPPER_LIMITS_MM = (1, 2, 4)


def recorded_thickness(mm: Decimal) -> Decimal:
    return max(TENTH, to_tenths(mm))


def t_category(mm: Decimal, ulcerated: bool | None, at_least: bool = False) -> str:
    """Where the letter depends on an ulceration that is not known, there is no letter."""
    mm = recorded_thickness(mm)
    number = 1 + sum(mm > limit for limit in _UPPER_LIMITS_MM)
    letter = {True: "b", False: "a", None: ""}[ulcerated]
    if number == 1 and mm >= _T1B_FROM_MM:
        letter = "b"
    # No further depth can change a T4.
    return f"{'at least ' if at_least and number < 4 else ''}T{number}{letter}"
