"""Rules on tools in Letta: an agent's `tool_rules`."""

from typing import Any

from arena.adapter import Rule, Unsupported


def tool_rule(rule: Rule) -> Any:
    named = {"tool_name": rule.tool}
    match rule.kind:
        case "first":
            return {"type": "run_first", **named}
        case "after":
            return {"type": "parent_last_tool", "tool_name": rule.prior, "children": [rule.tool]}
        case "branch":
            return {"type": "conditional", "child_output_mapping": rule.next, **named}
        case "limit" | "forbid":  # A forbidden tool has a limit of 0.
            return {"type": "max_count_per_step", "max_count_limit": rule.times, **named}
        case "terminal":
            return {"type": "exit_loop", **named}
        case "required":
            return {"type": "required_before_exit", **named}
    raise Unsupported(f"Letta has no tool rule of the kind {rule.kind}")
