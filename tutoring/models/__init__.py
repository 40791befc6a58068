from tutoring.models.attempts import Attempt
from tutoring.models.classrooms import Attendance, Classroom, Poll, Vote
from tutoring.models.courses import Course, Enrolment, Showing
from tutoring.models.exercises import Alternative, Exercise, Finding, Question

__all__ = [
    "Alternative",
    "Attempt",
    "Attendance",
    "Classroom",
    "Course",
    "Enrolment",
    "Exercise",
    "Finding",
    "Poll",
    "Question",
    "Showing",
    "Vote",
]
