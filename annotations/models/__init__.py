from annotations.models.review import Assignment, Review
from annotations.models.shapes import Label, Operation, Shape

__all__ = ["Assignment", "Label", "Operation", "Review", "Shape"]
