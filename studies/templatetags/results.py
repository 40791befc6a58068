"""Statistics as a paper would print them."""

from typing import Any

from django import template

register = template.Library()
NONE = "\u2013"


@register.filter
def ratio(value: float | None) -> str:
    if value is None or value >= 1000:
        return "over 1,000"
    return "under 0.01" if value < 0.005 else f"{value:.2f}"


@register.filter
def p_value(value: float | None) -> str:
    return NONE if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}"


@register.filter
def share_of(part: int, whole: int) -> str:
    return f"{part / whole:.1%}"


@register.filter
def measured(value: float | None, decimals: int = 1) -> str:
    return NONE if value is None else f"{value:,.{decimals}f}"


@register.inclusion_tag("studies/results/_estimate.html")
def estimate(found: dict[str, Any] | None, style: str = ".2f") -> dict[str, str]:
    return {key: format(value, style) for key, value in (found or {}).items() if value is not None}
