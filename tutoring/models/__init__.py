from tutoring.models.attempts import Attempt
from tutoring.models.courses import Course, CourseLink, Enrolment, Showing
from tutoring.models.exercises import Alternative, Exercise, Finding, Question

__all__ = [
    "Alternative",
    "Attempt",
    "Course",
    "CourseLink",
    "Enrolment",
    "Exercise",
    "Finding",
    "Question",
    "Showing",
]
