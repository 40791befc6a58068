from tests.roles import EXPERT, LEARNERS, STAFF
from tests.studies.running import add_case
from tutoring.classroom import leading

ROUTES = {
    "start-class": ("class_course", {"POST": STAFF}),
    "class": ("classroom", {"GET": LEARNERS}),
    "end-class": ("classroom", {"POST": STAFF}),
    "api-classes": ("project", {"GET": LEARNERS}),
    "api-start-class": ("class_course", {"POST": STAFF}),
    "api-class-slide": ("classroom", {"PUT": EXPERT}),
    "api-poll": ("classroom", {"POST": EXPERT, "DELETE": EXPERT}),
    "api-reveal-poll": ("classroom", {"POST": EXPERT}),
    "api-vote": ("classroom", {"PUT": LEARNERS}),
    "next-case": ("project", {"POST": LEARNERS}),
    "progress": ("project", {"GET": LEARNERS}),
    "trainee-progress": ("trainee_membership", {"GET": STAFF}),
    "api-next-case": ("project", {"POST": LEARNERS}),
}


def add_objects(objects):
    """On a case of its own, so that the class opens nothing that the other tables expect to be shut."""
    project = objects.project
    objects.class_course = project.courses.create(title="Grand round", mode="study", for_everyone=True)
    objects.class_course.exercises.create(project=project, case=add_case(project), number=1)
    objects.classroom = leading.start(objects.class_course, objects.cast.expert)
    objects.trainee_membership = project.memberships.get(user=objects.cast.trainee)
