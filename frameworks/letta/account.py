"""Trials share a server on which tool names are unique to an organization, so each gets its own."""

from urllib.parse import urlsplit

from letta_client import Letta

from arena.adapter import Task


def connect(task: Task) -> Letta:
    server = urlsplit((task.services or {})["letta"])
    url = f"http://{server.hostname}:{server.port}"
    client = Letta(base_url=url, api_key=server.password, timeout=None)
    saved = task.state_dir / "user"
    if saved.exists():
        return client.with_options(default_headers={"user_id": saved.read_text()})

    def create(path: str, **body: object) -> str:
        return client.post(path, body=body, cast_to=dict[str, str])["id"]

    organization = create("/v1/admin/orgs/", name=task.session)
    user = create("/v1/admin/users/", name="caller", organization_id=organization)
    client = client.with_options(default_headers={"user_id": user})
    # The tool that messages another agent imports Letta, so it needs the server's environment.
    create("/v1/sandbox-config/local", sandbox_dir="~/tools", use_venv=not task.team)
    saved.write_text(user)
    return client
