from tests.roles import STAFF

ROUTES = {
    "api-outline": ("slide", {"POST": STAFF}),
    "api-outline-view": ("slide", {"POST": STAFF}),
    "api-predicted-region": ("slide", {"POST": STAFF}),
}
