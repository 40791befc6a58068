from tests.roles import LEARNERS, STAFF, TRAINEE
from tutoring import attempts, courses

ROUTES = {
    "practice": ("project", {"GET": LEARNERS}),
    "start-attempt": ("exercise", {"POST": LEARNERS}),
    "attempt": ("attempt", {"GET": TRAINEE}),
    "review-attempt": ("attempt", {"GET": STAFF}),
    "api-exercises": ("project", {"GET": LEARNERS}),
    "api-start-attempt": ("exercise", {"POST": LEARNERS}),
    "api-answer": ("attempt", {"POST": TRAINEE}),
    "api-attempt": ("attempt", {"GET": TRAINEE}),
    "api-hint": ("attempt", {"POST": TRAINEE}),
    "look-alike": ("attempt", {"POST": TRAINEE}),
    "begin-exam": ("practised", {"POST": LEARNERS}),
    "api-drafts": ("practised", {"POST": LEARNERS}),
    "api-hand-in": ("practised", {"POST": LEARNERS}),
}


def add_objects(objects):
    objects.exercise = courses.offer_case(objects.case, objects.cast.expert)
    objects.attempt = attempts.start(objects.exercise, objects.cast.trainee)
    objects.track = objects.attempt.track
    objects.practised = objects.exercise.course
