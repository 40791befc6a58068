from tests.roles import STAFF

ROUTES = {
    name: ("running_study", {"GET": STAFF})
    for name in (
        "study-results",
        "study-measures",
        "api-study-results",
        "api-study-measures",
        "api-study-export",
    )
}
