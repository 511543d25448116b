"""Which role of a team a request speaks for."""

from arena.features.teams.keys import RoleSpec, TeamSpec
from arena.wire.conversation import Request


def role_of(team: TeamSpec, request: Request) -> RoleSpec | None:
    """By the instructions that stand in the system text, or failing that, latest in the rest."""
    system = "\n".join(each.text for each in request.messages if each.role == "system")
    # A leader's prompt may quote its members' instructions, and the leader comes first.
    if role := next((role for role in team.roles if role.instructions in system), None):
        return role
    text = "\n".join(each.text for each in request.messages)
    role = max(team.roles, key=lambda role: text.rfind(role.instructions))
    return role if role.instructions in text else None
