"""Seeded synthetic H&E slides of skin, with known truth. They support no claim about real tissue."""

from slides.synthetic.diagnosis import CLASSES
from slides.synthetic.pyramid import MARKER
from slides.synthetic.slide import make_slide
from slides.synthetic.truth import CODES, Truth

__all__ = ["CLASSES", "CODES", "MARKER", "Truth", "make_slide"]
