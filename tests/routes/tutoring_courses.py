from tests.roles import LEARNERS, STAFF
from tutoring.checklist import checklist
from tutoring.courses import enrol, offer_case


def for_staff(target, *methods):
    return target, dict.fromkeys(methods, STAFF)


ROUTES = {
    "teaching": for_staff("project", "GET"),
    "new-course": for_staff("project", "GET"),
    "teaching-dashboard": for_staff("project", "GET"),
    "checklist": for_staff("project", "GET"),
    "course-cases": for_staff("course", "GET"),
    "add-course-cases": for_staff("course", "GET"),
    "course-settings": for_staff("course", "GET"),
    "course-results": for_staff("course", "GET"),
    "edit-exercise": for_staff("exercise", "GET"),
    "class-viewing": for_staff("exercise", "GET"),
    "api-offer-case": for_staff("case", "POST"),
    "api-courses": for_staff("project", "GET", "POST"),
    "api-checklist": ("project", {"GET": LEARNERS, "POST": STAFF}),
    "api-dashboard": for_staff("project", "GET"),
    "api-course": for_staff("course", "GET", "PATCH", "DELETE"),
    "api-course-cases": for_staff("course", "GET", "POST"),
    "api-copy-course": for_staff("course", "POST"),
    "api-release-feedback": for_staff("course", "POST"),
    "api-course-link": for_staff("course", "POST"),
    "api-reset-preview": for_staff("course", "POST"),
    "api-enrolments": for_staff("course", "GET", "POST"),
    "api-course-results": for_staff("course", "GET"),
    "api-gradebook": for_staff("course", "GET"),
    "api-enrolment": for_staff("enrolment", "PATCH", "DELETE"),
    "api-exercise-content": for_staff("exercise", "GET", "PATCH", "DELETE"),
    "api-questions": for_staff("exercise", "POST"),
    "api-class-heatmaps": for_staff("exercise", "GET"),
    "api-question": for_staff("question", "PUT", "DELETE"),
    "api-finding": for_staff("finding", "PATCH"),
}


def add_objects(objects):
    exercise = offer_case(objects.case, objects.cast.expert)
    objects.course = exercise.course
    objects.enrolment = enrol(exercise.course, objects.cast.trainee)
    objects.finding = checklist(objects.project).first()
    objects.question = exercise.questions.create(
        project=objects.project, kind="diagnosis", prompt="What is it?"
    )
