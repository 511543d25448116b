"""From the options of `record` to an arena."""

import contextlib
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from arena.adapter.task import WIRES
from arena.api.authoring import check_new
from arena.api.options import RecordOptions, RunOptions, flag_of
from arena.api.providers import Providers
from arena.api.selection import passed_variables
from arena.errors import UsageError
from arena.load.app import app_problems
from arena.load.arenas import load_arena
from arena.load.files import Problems, read_text
from arena.model.live.upstream import Upstream
from arena.outputs import Kind, check_file
from arena.record.making import Reporter, make_recording
from arena.record.models import Script, Upstreams
from arena.record.real_run import LONG_SETTLE, RealRun
from arena.record.services import Service
from arena.report.timeline import timeline_lines
from arena.run.interruption import Interrupter
from arena.scenario.items import Arena
from arena.scenario.recording import App
from arena.subjects.app.installation import Installation
from arena.subjects.app.secrets import Secrets
from arena.subjects.app.variables import BASE_URLS
from arena.wire import CODECS


def record_into(options: RecordOptions, interrupter: Interrupter) -> Arena:
    """All that can be refused is refused before the application starts."""
    out, secrets = Path(options.out), Secrets()
    check_new(out)
    check_file(out / "arena.toml", Kind("empty", lambda _: False))
    if out.resolve() == Path.cwd() or out.is_symlink():
        raise UsageError(f"--out {out}: the arena needs a folder of its own; name a new one")
    secrets.note_variables(os.environ.items())
    services = [Service(each, secrets) for each in options.services]
    installation = Installation(_settings(options, services), Path.cwd())
    secrets.note_variables(installation.variables)
    for command in installation.app.commands:
        secrets.note_command(command)
    source = _script(options) or _upstreams(options, installation, secrets)
    say = options.progress or (lambda _: None)
    reporter = Reporter(
        say,
        lambda line: say(f"  | {secrets.without_values(line)}"),
        lambda history: "\n".join(timeline_lines(history, 0)),
    )
    make_recording(RealRun(installation, source, services, secrets), out, reporter, interrupter)
    return load_arena(out)


def _settings(options: RecordOptions, services: Sequence[Service]) -> App:
    command = options.command
    app = App(
        command if isinstance(command, str) else shlex.join(command),
        stdin="" if options.stdin is None else read_text(Path(options.stdin)),
        server=options.server,
        then=tuple(options.then),
        recover=options.recover,
        success=options.success,
        effects=tuple(dict.fromkeys(options.effects)),
        watches=tuple(dict.fromkeys(options.watches)),
        services={each.variable: each.rest for each in services},
        keys=tuple(options.keys),
        allow=tuple(options.allow),
        env=passed_variables(RunOptions(env=options.env), replays=True),
        shared=tuple(map(os.path.relpath, options.shared)),
        settle=LONG_SETTLE,
    )
    named = (problem.partition(": ") for problem in app_problems(app))
    problems = Problems(f"{k if k == 'command' else flag_of(k)}: {text}" for k, _, text in named)
    if len(app.services) < len(services):
        problems.append("--service: a variable is named twice; keep one")
    if any("\ud800" <= letter <= "\udfff" for letter in "".join((*app.commands, *app.keys))):
        problems.append("a command holds bytes that are not UTF-8 text; put them in a file")
    problems.raise_if_any()
    return app


def _script(options: RecordOptions) -> Script | None:
    if options.script is not None and (options.base_url or options.api_key_env):
        raise UsageError("--script stands in for the provider; leave out it or --base-url")
    return None if options.script is None else Script(Path(options.script))


def _upstreams(options: RecordOptions, installation: Installation, secrets: Secrets) -> Upstreams:
    """The shell's provider by default. A key is never sent to one that a file names."""
    urls = list(options.base_url)
    for name, value in installation.variables if not urls else ():
        if name in BASE_URLS and value and name not in os.environ:
            raise UsageError(f"a .env file sets {name}; give that address as --base-url")
        family = CODECS[BASE_URLS[name]].provider if name in BASE_URLS and value else None
        if os.environ.get(name) == value:
            urls += (f"{wire}={value}" for wire in WIRES if CODECS[wire].provider == family)
    providers = Providers(RunOptions(mode="live", base_url=urls, api_key_env=options.api_key_env))
    names = {
        *providers.named_variables.values(),
        *(c.provider.key_variable for c in CODECS.values()),
    }
    keys = {name: os.environ.get(name, "").strip() for name in names}
    for key in keys.values():
        secrets.note(key)

    def upstream(wire: str) -> Upstream:
        return providers.upstreams([wire], keys, 1)[wire]

    for wire in WIRES:
        with contextlib.suppress(UsageError):
            upstream(wire)
            return upstream
    try:
        upstream(WIRES[0])
    except UsageError as error:
        raise UsageError(f"{error}, or record with --script, which needs no key") from None
    return upstream
