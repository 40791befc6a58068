from tests.roles import ADMIN, STAFF, TRAINEE

ROUTES = {
    "viewing": ("project", {"GET": STAFF, "POST": ADMIN}),
    "slide-viewing": ("slide", {"GET": STAFF}),
    "study-case-viewing": ("viewed_study_case", {"GET": STAFF}),
    "replay": ("track", {"GET": STAFF}),
    "replay-reading": ("reading_in_hand", {"GET": STAFF}),
    "import-study": ("project", {"GET": STAFF, "POST": STAFF}),
    "api-track-events": ("track", {"POST": TRAINEE}),
    "api-ordinary-events": ("slide", {"POST": STAFF}),
}


def add_objects(objects):
    objects.viewed_study_case = objects.reading_in_hand.study_case
