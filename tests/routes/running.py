from studies.running import readings
from tests.roles import MEMBERS, READER, STAFF
from tests.studies.running import add_case, draft_of, join, open_on

ROUTES = {
    "studies": ("project", {"GET": STAFF}),
    "study": ("running_study", {"GET": STAFF}),
    "choose-study-cases": ("draft_study", {"GET": STAFF}),
    "my-studies": ("project", {"GET": MEMBERS}),
    "next-reading": ("running_reader", {"POST": READER}),
    "leave-study": ("running_reader", {"POST": READER}),
    "study-reading": ("reading_in_hand", {"GET": READER}),
    "api-studies": ("project", {"GET": STAFF, "POST": STAFF}),
    "api-study": ("draft_study", {"GET": STAFF, "PATCH": STAFF, "DELETE": STAFF}),
    "api-study-cases": ("draft_study", {"GET": STAFF, "POST": STAFF}),
    "api-remove-study-cases": ("draft_study", {"POST": STAFF}),
    "api-predict-study": ("draft_study", {"POST": STAFF}),
    "api-open-study": ("draft_study", {"POST": STAFF}),
    "api-close-study": ("running_study", {"POST": STAFF}),
    "api-study-link": ("running_study", {"GET": STAFF, "POST": STAFF}),
    "api-study-readers": ("running_study", {"GET": STAFF}),
    "api-remove-reader": ("running_reader", {"POST": STAFF}),
    "api-join-study": ("running_study", {"GET": MEMBERS, "POST": MEMBERS}),
    "api-participations": ("project", {"GET": MEMBERS}),
    "api-next-reading": ("running_reader", {"POST": READER}),
    "api-leave-study": ("running_reader", {"POST": READER}),
    "api-study-reading": ("reading_in_hand", {"GET": READER, "POST": READER}),
    "api-submit-reading": ("reading_in_hand", {"POST": READER}),
    "api-reading-overlays": ("reading_in_hand", {"GET": READER}),
}


def add_objects(objects):
    """On a case of their own, so that the reader has no claim to the other tables' slide."""
    cases, owner = [add_case(objects.project)], objects.cast.expert
    objects.draft_study, objects.running_study = draft_of(cases, owner), open_on(cases, owner)
    objects.running_reader = join(objects.running_study, objects.cast.reader)
    objects.reading_in_hand = readings.start_next(objects.running_reader)
