from tests.roles import STAFF

ROUTES = {
    "api-live": ("slide", {"POST": STAFF}),
    "api-where-next": ("slide", {"POST": STAFF}),
}
