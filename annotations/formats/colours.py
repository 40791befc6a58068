"""Colours as "#rrggbb", or empty where a file has none that can be read."""

import re
from typing import Any


def from_channels(channels: Any) -> str:
    try:
        return "#{:02x}{:02x}{:02x}".format(*bytes(int(each) for each in channels[:3]))
    except (ValueError, TypeError, LookupError, OverflowError):
        return ""


def from_css(value: Any) -> str:
    """Hexadecimal or rgb(). Opacity is ignored."""
    text = str(value or "").lower()
    if re.fullmatch(r"#[0-9a-f]{3,4}", text):
        return "#" + "".join(2 * digit for digit in text[1:4])
    if re.fullmatch(r"#[0-9a-f]{6}(..)?", text):
        return text[:7]
    return from_channels(re.findall(r"\d+", text)) if text.startswith("rgb") else ""


def channels_of(colour: str) -> list[int]:
    return list(bytes.fromhex(colour[1:]))
