from tests.roles import STAFF

ROUTES = {
    name: ("study", {"GET": STAFF})
    for name in (
        "study-results",
        "study-measures",
        "api-study-results",
        "api-study-measures",
        "api-study-export",
    )
}
