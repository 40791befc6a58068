"""Classes on a real server."""


def start_class(api, project_id, *slide_ids, diagnosis="Melanoma in situ"):
    """Diagnose the slides' cases, open them to trainees, and begin a class on them."""
    [chosen] = [
        each for each in api.get(f"/api/projects/{project_id}/diagnoses/").json() if each["name"] == diagnosis
    ]
    for slide_id in slide_ids:
        case = f"/api/cases/{api.get(f'/api/slides/{slide_id}/').json()['case']}/"
        api.patch(case, json={"diagnosis": chosen["id"]}).raise_for_status()
        course = api.post(f"{case}teach/").json()["course"]
    return api.post(f"/api/courses/{course}/classes/").raise_for_status().json()
