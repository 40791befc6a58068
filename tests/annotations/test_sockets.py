import json
from uuid import uuid4

from websockets.sync.client import connect

MARKER = "planted-by-a-colleague"
PRESENCE = json.dumps({"view": [1, 2, 3, 4, 0, 0], "pointer": [5, 6]})


def test_a_blinded_reader_hears_only_numbers_over_the_socket(server, synthetic):
    name = uuid4().hex[:8]
    reader, colleague = (server.add_user(f"{who}-{name}", name, "expert") for who in ("blind", "other"))
    [slide] = server.command("import_slides", synthetic.path, "--project", name)
    api, url = server.client(colleague["token"]), f"/api/slides/{slide['id']}/"
    about = api.get(url).json()
    project = f"/api/projects/{about['project']}/"
    experts = [each["id"] for each in api.get(f"{project}experts/").json() if "blind" in each["name"]]
    reading = {"cases": [about["case"]], "experts": experts, "independent": True}
    api.post(f"{project}assignments/", json=reading).raise_for_status()

    def listen(user):
        address = f"{server.url.replace('http', 'ws', 1)}/ws/slides/{slide['id']}/"
        return connect(address, additional_headers={"Authorization": f"Token {user['token']}"})

    def heard(socket, count):
        return [json.loads(socket.recv(20)) for _ in range(count)]

    with listen(reader) as blind, listen(colleague) as sighted:
        with listen(colleague) as visitor:
            visitor.send(PRESENCE)
            assert heard(sighted, 1)[0]["pointer"] == [5, 6]
        assert heard(sighted, 1)[0]["type"] == "left"
        shape, state = str(uuid4()), {"geometry": {"type": "Point", "coordinates": [7, 8]}, "note": MARKER}
        operation = {"id": str(uuid4()), "changes": [{"shape": shape, "state": state}]}
        api.post(f"{url}operations/", json=operation).raise_for_status()
        assert heard(sighted, 1)[0]["operation"]["shapes"][0]["note"] == MARKER
        api.post(f"{url}comments/", json={"id": shape, "shape": shape, "text": MARKER}).raise_for_status()
        assert heard(blind, 2) == [{"type": "operation", "operation": {"sequence": 1}}, {"type": "comments"}]
