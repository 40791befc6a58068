from tests.roles import STAFF

ROUTES = {
    "api-live": ("slide", {"POST": STAFF}),
    "api-where-next": ("slide", {"POST": STAFF}),
}


def add_objects(objects):
    pass
