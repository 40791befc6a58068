from tutoring.models.attempts import Attempt
from tutoring.models.courses import Course, Enrolment, Showing
from tutoring.models.exercises import Alternative, Exercise, Finding, Question

__all__ = [
    "Alternative",
    "Attempt",
    "Course",
    "Enrolment",
    "Exercise",
    "Finding",
    "Question",
    "Showing",
]
