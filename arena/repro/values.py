"""What an expression comes to, where some facts about a trial decide it."""

import ast
from collections.abc import Mapping
from typing import Any

Facts = Mapping[str, Any]
"""The values of some expressions, by their source, such as {"task.tuned": False}."""
UNKNOWN = object()
_NEEDS = "task.needs"
_BUILTINS = {"any": any, "all": all, "bool": bool, "set": set, "frozenset": frozenset}
_ACTIVE = (ast.Call, ast.Await, ast.NamedExpr, ast.Yield, ast.YieldFrom)


def with_constants(facts: Facts, module: ast.Module) -> Facts:
    """A module may give a name to the needs that it asks about."""
    constants: dict[str, Any] = {}
    for statement in module.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) if name.isupper():
                if (found := _computed(ast.unparse(value), constants)) is not UNKNOWN and found:
                    constants[name] = found
    return {**facts, "constants": constants}


def answers_of(module: ast.Module, facts: Facts) -> dict[str, Any]:
    """Facts about its functions that only ask something of the task, such as `is_durable(task)`."""
    answers = {}
    for function in (each for each in module.body if isinstance(each, ast.FunctionDef)):
        if [each.arg for each in function.args.args] != ["task"] or function.decorator_list:
            continue
        known = dict(with_constants(facts, module))
        for statement in function.body[bool(ast.get_docstring(function)) :]:
            match statement:
                case ast.Assign([ast.Name(name)], value) if name != "task":
                    known[name] = value_of(value, known)
                    continue
                case ast.Return(ast.expr() as value):
                    answers[f"{function.name}(task)"] = value_of(value, known)
            break
    return answers


def value_of(node: ast.expr, facts: Facts) -> Any:
    if (spelling := ast.unparse(node).replace("self.task.", "task.")) in facts:
        return facts[spelling]
    if spelling.removeprefix("self.") in facts:
        return facts[spelling.removeprefix("self.")]
    match node:
        case ast.Constant(value):
            return value
        case ast.UnaryOp(ast.Not(), operand):
            truth = truth_of(operand, facts)
            return UNKNOWN if truth is None else not truth
        case ast.BoolOp(operator, operands):
            for value in (value_of(operand, facts) for operand in operands):
                if value is UNKNOWN or bool(value) == isinstance(operator, ast.Or):
                    break
            return value
        case ast.Compare(left, [ast.Is() | ast.IsNot() as same], [ast.Constant(None)]):
            if (value := value_of(left, facts)) is not UNKNOWN:
                return (value is None) == isinstance(same, ast.Is)
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as how], [right]):
            a, b = value_of(left, facts), value_of(right, facts)
            if a is not UNKNOWN and b is not UNKNOWN:
                found = a == b if isinstance(how, ast.Eq | ast.NotEq) else a in b
                return found == isinstance(how, ast.Eq | ast.In)
    if _NEEDS in spelling and _NEEDS in facts:
        known = {**facts.get("constants", {}), "_needs": frozenset(facts[_NEEDS])}
        return _computed(spelling.replace(_NEEDS, "_needs"), known)
    return UNKNOWN


def truth_of(node: ast.expr, facts: Facts) -> bool | None:
    """It may be known where the value is not, as in `anything and False`."""
    if not isinstance(node, ast.BoolOp):
        return None if (value := value_of(node, facts)) is UNKNOWN else bool(value)
    decisive, open_ended = isinstance(node.op, ast.Or), False
    for operand in node.values:
        if (truth := truth_of(operand, facts)) is decisive:
            return decisive
        if truth is None and any(isinstance(each, _ACTIVE) for each in ast.walk(operand)):
            return None
        open_ended |= truth is None
    return None if open_ended else not decisive


def _computed(source: str, known: dict[str, Any]) -> Any:
    """With no other name in reach, it can only compare and combine what is known."""
    try:
        return UNKNOWN if ":=" in source else eval(source, {"__builtins__": _BUILTINS, **known})
    except Exception:
        return UNKNOWN
