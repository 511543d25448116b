"""The variables that lead an application to us, and that keep real credentials out of a replay."""

import json
import os
import re
import shlex
import site
import tempfile
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from arena import paths
from arena.scenario.recording import DUMMY_KEY, App
from arena.subjects.app.functions import Function
from arena.subjects.containment import KEY_VARIABLES, QUIET, dummy_keys, model_variables
from arena.subjects.credentials import MASK, is_credential, without_logins
from arena.wire import CODECS

WITNESS = paths.PACKAGE / "host" / "witness"
TELEMETRY_OFF = {
    **dict.fromkeys(("AGNO_TELEMETRY", "ANONYMIZED_TELEMETRY", "CREWAI_TRACING_ENABLED"), "false"),
    **dict.fromkeys(("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"), "false"),
    **dict.fromkeys(("CREWAI_DISABLE_TELEMETRY", "CREWAI_DISABLE_VERSION_CHECK"), "true"),
    **dict.fromkeys(("LITELLM_LOCAL_MODEL_COST_MAP", "LANGGRAPH_NO_VERSION_CHECK"), "true"),
    **dict.fromkeys(("DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER"), "1"),
    **dict.fromkeys(("OPENAI_AGENTS_DISABLE_TRACING", "LANGGRAPH_CLI_NO_ANALYTICS"), "1"),
    **dict.fromkeys(("PYDANTIC_AI_NO_VERSION_CHECK", "HF_HUB_DISABLE_UPDATE_CHECK"), "1"),
    **dict.fromkeys(("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "WORKFLOW_NO_UPDATE_CHECK"), "1"),
    "LANGSMITH_CONTROL_PLANE_API_KEY": "",  # With any key, `langgraph dev` reports its usage.
    "AUTOGEN_DISABLE_RUNTIME_TRACING": "true",
    "AGENT_FRAMEWORK_USER_AGENT_DISABLED": "true",
    "AGENT_FRAMEWORK_FEATURE_MASK_DISABLED": "true",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "true",
}
BASE_URLS = {
    **{codec.provider.url_variable: wire for wire, codec in reversed(CODECS.items())},
    "OPENAI_API_BASE": "chat",
    "ANTHROPIC_API_URL": "messages",
    "ANTHROPIC_API_BASE": "messages",
}
"""With their wires. The older names win where set, but setting one changes some clients."""
UNSET = tuple(c.provider.key_variable for c in CODECS.values() if c.provider.client_keys)
"""With one of these, a client would refuse to speak plain HTTP to us."""
_AWS = {**dummy_keys(["bedrock"]), "AWS_DEFAULT_REGION": "us-west-2"}
_TOOL_HOMES = {
    "PYENV_ROOT": ".pyenv",
    "ASDF_DATA_DIR": ".asdf",
    "VOLTA_HOME": ".volta",
    "MISE_DATA_DIR": ".local/share/mise",
    "UV_PYTHON_INSTALL_DIR": ".local/share/uv/python",
    "UV_CACHE_DIR": ".cache/uv",
    "POETRY_CACHE_DIR": ".cache/pypoetry",
    "HF_HOME": ".cache/huggingface",
}
"""A trial has an empty home, and interpreters and models must still be found."""
_AN_AWS_IDENTITY = re.compile("AWS_(ACCESS_KEY|(DEFAULT_)?PROFILE|WEB_ID|CONTAINER|SHARED|CONFIG)")
_OF_A_HOME = ("XDG_", "AWS_PROFILE", "AWS_DEFAULT_PROFILE", "AWS_SHARED_CREDENTIALS", "AWS_CONFIG")
_DOTENV_LINE = re.compile(
    r"""^([ \t]*(?:export +)?)(\w+)[ \t]*=[ \t]*("[^"]*"|'[^']*'|\S*)""", re.MULTILINE
)


def is_secret(name: str) -> bool:
    return is_credential(name) and name != "PWD"


def is_dotenv(name: str) -> bool:
    return bool(re.fullmatch(r"\.env(\.[\w.-]+)?|.+\.env", os.path.basename(name)))


def dotenv_values(text: str) -> dict[str, str]:
    return {name: value.strip("\"'") for _, name, value in _DOTENV_LINE.findall(text)}


def dotenv_for_replay(text: str, ours: Mapping[str, str], kept: Collection[str]) -> str:
    def line(match: re.Match[str]) -> str:
        opening, name, value = match.groups()
        harmless = value if name in kept else _without_secret(name, value)
        return f"{opening}{name}={ours.get(name, harmless)}"

    return _DOTENV_LINE.sub(line, text)


def addresses(url: str, services: Mapping[str, str], named: Collection[str]) -> dict[str, str]:
    """What no .env file may override. `named` are the variables that the application is given."""
    older = {n: url + CODECS[w].provider.base_path for n, w in BASE_URLS.items() if n in named}
    keys = {name: DUMMY_KEY for name in KEY_VARIABLES if name not in UNSET}
    return {**TELEMETRY_OFF, **older, **model_variables(url), **keys, **services}


def for_recording(named: Collection[str]) -> dict[str, str]:
    """A real run, with all that the user's shell holds."""
    direct = ",".join(
        filter(None, [os.environ.get("NO_PROXY", os.environ.get("no_proxy")), "127.0.0.1"])
    )
    quiet = {name: value for name, value in QUIET.items() if name != "HF_HUB_OFFLINE"}
    # Bedrock's client must sign with something, and the user's own identity may serve an effect.
    has_own = Path.home().joinpath(".aws").exists() or any(map(_AN_AWS_IDENTITY.match, named))
    signing = {} if has_own else dummy_keys(["bedrock"])
    return {**signing, **os.environ, **quiet, "NO_PROXY": direct, "no_proxy": direct}


def for_replay(app: App, passed: Collection[str], home: Path) -> dict[str, str]:
    own = {name: value for name, value in os.environ.items() if name.lower()[-6:] != "_proxy"}
    tools = {name: Path.home() / place for name, place in _TOOL_HOMES.items()}
    tools["PYTHONUSERBASE"] = Path(site.getuserbase())
    tools["TIKTOKEN_CACHE_DIR"] = Path(tempfile.gettempdir(), "data-gym-cache")
    return {
        **{name: str(place) for name, place in tools.items() if place.is_dir()},
        **_AWS,
        **dict.fromkeys(app.dummies, DUMMY_KEY),
        **{
            n: _without_secret(n, value) for n, value in own.items() if not n.startswith(_OF_A_HOME)
        },
        "HOME": str(home),
        "TMPDIR": str(home),
        **QUIET,
        **{name: os.environ[name] for name in passed if name in os.environ},
    }


def for_witness(
    present: Mapping[str, str],
    url: str,
    functions: Sequence[Function],
    pinned: Iterable[str],
    moved: tuple[Path, Path] | None,
    recording: bool,
) -> dict[str, str]:
    """Has Python and Node load arena/host/witness. `moved` is the user's folder and its copy."""
    port, _, path = url.rpartition(":")[2].partition("/")
    places = [(each, each.file) for each in functions]
    if moved:
        inside = (each for each in functions if each.file.is_relative_to(moved[0]))
        places += ((each, moved[1] / each.file.relative_to(moved[0])) for each in inside)
    settings = {
        "port": int(port),
        "path": f"/{path}",
        "recording": recording,
        "pinned": [*pinned, *UNSET],
        "moved": moved,
        "names": sorted({name for _, f in places for name in (f.name, f.resolve().name)}),
        "functions": [
            {"name": each.name, "file": file, "path": each.path, "watched": each.watched}
            for each, file in places
        ],
    }
    required = json.dumps(str(WITNESS / "pin.cjs"), ensure_ascii=False)
    return {
        "ARENA_WITNESS": json.dumps(settings, default=str),
        "PYTHONPATH": os.pathsep.join(filter(None, [str(WITNESS), present.get("PYTHONPATH")])),
        "NODE_OPTIONS": f"--require {required} {present.get('NODE_OPTIONS', '')}".strip(),
        "PYTHONUNBUFFERED": "1",  # What it printed must outlive a kill.
    }


def filled(command: str, values: Mapping[str, str]) -> list[str]:
    """Its words, with `{state}` and `{port}` filled in. Other braces, as in JSON, stay."""
    words = map(_keeping_the_witness, shlex.split(command))
    return [re.sub(r"\{(?:state|port)\}", lambda match: values[match[0]], word) for word in words]


def _keeping_the_witness(word: str) -> str:
    """A command may set PYTHONPATH for itself, through `env` or in a shell's script."""
    folder = shlex.quote(str(WITNESS)) if re.search(r"\s", word) else str(WITNESS)
    return re.sub(r"(?<![^\s;])PYTHONPATH=", lambda match: f"{match[0]}{folder}{os.pathsep}", word)


def _without_secret(name: str, value: str) -> str:
    if is_secret(name) and value.strip("\"'"):
        return DUMMY_KEY
    return value if (masked := without_logins(value)) == value else masked.replace(MASK, DUMMY_KEY)
