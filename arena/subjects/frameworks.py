"""A framework's folder: manifest, lock and expectations."""

import fnmatch
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from arena import paths, records
from arena.errors import UsageError, suggest
from arena.judge.verdict import codes
from arena.load.files import Problems, check_format, read_json, read_toml
from arena.scenario.feature import feature_kinds
from arena.scenario.needs import CONTROLS, FEATURES
from arena.subjects import service_tables
from arena.subjects.manifest import Expectation, ExpectedFile, FeatureSupport, Framework, Manifest

MANIFEST = "framework.toml"


def bundled_frameworks() -> dict[str, Path]:
    return paths.folders_with(paths.FRAMEWORKS, MANIFEST)


def split_version(name: str) -> tuple[str, str | None]:
    """NAME@VERSION, where NAME may be a folder whose own name holds an @."""
    if "@" not in Path(name).name or Path(name).is_dir():
        return name, None
    folder, _, version = name.rpartition("@")
    return folder, version


def find_framework(name: str) -> Path:
    bundled = bundled_frameworks()
    if name in bundled:
        return bundled[name]
    if Path(name).is_dir():
        return Path(name)
    raise UsageError(f"no framework or folder named {name!r}; {suggest(name, bundled)}")


def load_framework(folder: Path) -> Framework:
    path = folder / MANIFEST
    data = read_toml(path)
    check_format(data, path)
    kinds = {
        key: kind for each in feature_kinds().values() for key, kind in each.manifest_keys.items()
    }
    added = {
        key: records.build(kinds[key], data.pop(key), str(path), key)
        for key in kinds
        if key in data
    }
    manifest = replace(records.build(Manifest, data, str(path)), added=added)
    own = folder.resolve()
    framework = Framework(own.name, own, manifest)
    if manifest.variant_of:
        framework = _variant(framework, data, path)
    found = _problems(framework.manifest, framework.folder)
    problems = Problems(f"{path}: {problem}" for problem in found)
    expectations: tuple[Expectation, ...] = ()
    if (folder / "expected.json").exists():
        with problems.gathered():
            expectations = load_expectations(folder / "expected.json")
    problems.raise_if_any()
    return replace(framework, expectations=expectations)


def _variant(stated: Framework, data: dict[str, Any], path: Path) -> Framework:
    """What a variant states replaces its adapter's, key by key in a table; settings add up."""
    name = stated.manifest.variant_of
    folder = stated.folder.parent / name
    if not (folder / MANIFEST).is_file() or "variant_of" in read_toml(folder / MANIFEST):
        cure = "name a folder beside this one that has an adapter of its own"
        raise UsageError(f"{path}: variant_of: {name!r} is no adapter; {cure}")
    base = load_framework(folder).manifest
    changes = {key: getattr(stated.manifest, key) for key in (*data, "added")}
    for key, value in changes.items():
        if isinstance(value, dict):
            changes[key] = getattr(base, key) | value
    changes["settings"] = base.settings + stated.manifest.settings
    manifest = replace(base, **changes)
    installs = [(each.package, each.requires, each.feature_locks()) for each in (base, manifest)]
    if installs[0] != installs[1]:
        cure = "leave `package`, `requires` and `requirements` to it"
        raise UsageError(f"{path}: a variant runs under the locks of {name}; {cure}")
    return Framework(stated.name, folder.resolve(), manifest, variant_folder=stated.folder)


def load_expectations(path: Path) -> tuple[Expectation, ...]:
    data = read_json(path)
    if isinstance(data, dict):
        check_format(data, path)
    expectations = records.build(ExpectedFile, data, str(path)).expectations
    Problems(
        f"{path}: expectations[{number}]: unknown finding {code!r}; {suggest(code, codes())}"
        for number, each in enumerate(expectations)
        for code in each.codes
        if code not in codes()
    ).raise_if_any()
    return expectations


def _problems(manifest: Manifest, folder: Path) -> list[str]:
    found, main = list(_node_faults(manifest)), manifest.main_module
    for name, feature in manifest.features.items():
        if name not in FEATURES:
            found.append(f"unknown feature {name!r}; {suggest(name, FEATURES)}")
        if not (feature.how or feature.unsupported):
            found.append(f"features.{name} needs `how` or `unsupported`")
        if feature.unsupported and not feature.source:
            found.append(f"features.{name} needs the `source` where its absence was checked")
        if feature.env and feature.module in (None, main):
            found.append(f"features.{name}: `env` needs a `part` or an `entry` other than {main}")
        if feature.build and not (manifest.node and feature.entry):
            found.append(f"features.{name}: `build` needs an `entry`, and `node` in the manifest")
        found += (f"features.{name}: {fault}" for fault in _lock_faults(feature, manifest, folder))
        found += (f"features.{name}: {fault}" for fault in _join_faults(feature))
    found += (
        fault for kind in feature_kinds().values() for fault in kind.manifest_problems(manifest)
    )
    for name, control in manifest.controls.items():
        if name not in CONTROLS:
            found.append(f"unknown control {name!r}; {suggest(name, CONTROLS)}")
        if bool(control.setting) == bool(control.none):
            found.append(f"controls.{name} needs either `setting` or `none`")
    entries = {main, *(feature.module for feature in manifest.features.values())}
    for entry in sorted(filter(None, entries)):
        if not (folder / entry).is_file():
            found.append(f"{entry} is not beside it; create it")
        env = manifest.env_of(entry)
        for key, value in manifest.telemetry.variables.items() if manifest.telemetry else ():
            if env.get(key) != value:
                found.append(f"telemetry.switch: {entry} lacks {key}={value}; set it in `env`")
    for setting in (each for each in manifest.settings if each.id):
        if setting.profile != "tuned" or not re.fullmatch(r"[a-z0-9-]+", setting.id):
            found.append(
                f"settings: the id {setting.id!r} must be lower-case letters, digits and hyphens, "
                'on a setting with profile = "tuned"'
            )
    if not manifest.wires:
        found.append("wires is empty; name at least one")
    if (folder / "__init__.py").exists():
        found.append("an __init__.py beside it can hide the framework's own package; delete it")
    for number, service in enumerate(manifest.services):
        faults = service_tables.problems(service, manifest.services[:number], folder)
        found += (f"services[{number}].{key}: {fault}" for key, fault in faults)
    return found


def _node_faults(manifest: Manifest) -> Iterator[str]:
    if not manifest.node:
        return
    if not re.fullmatch(r"[0-9]{1,3}(\.[0-9]{1,3}){0,2}", manifest.node):
        yield f'node: {manifest.node!r} is no version; give the oldest that will do, such as "22"'
    for key in ("python", "preload", "wire_preload", "services"):
        if getattr(manifest, key):
            yield f"`{key}` is for a framework in Python; remove it or `node`"


def _join_faults(feature: FeatureSupport) -> Iterator[str]:
    if feature.part and feature.entry:
        yield "a `part` joins the adapter's agent, and an `entry` replaces it; keep one"
    if feature.also_serves and not feature.entry:
        yield "`also_serves` speaks of an `entry`; name one, or remove it"
    if feature.leaves_out and not feature.module:
        yield "`leaves_out` speaks of an `entry` or a `part`; name one"
    for key in ("also_serves", "leaves_out", "apart"):
        for name in getattr(feature, key):
            if not fnmatch.filter(FEATURES, name):
                yield f"unknown feature {name!r} in `{key}`; {suggest(name, FEATURES)}"
    for name in (name for name, reason in feature.apart.items() if not reason.strip()):
        yield f"apart.{name} is empty; say why the framework cannot have both"
    for name in sorted({*feature.also_serves} & {*feature.leaves_out}):
        yield f"{name} is in both `also_serves` and `leaves_out`; remove one"


def _lock_faults(feature: FeatureSupport, manifest: Manifest, folder: Path) -> list[str]:
    if feature.module and feature.requirements != manifest.lock_of(feature.module):
        return [f"{feature.module} serves another feature too; give both the same `requirements`"]
    if feature.requirements is None:
        return ["`requires` needs a lock; name it in `requirements`"] if feature.requires else []
    if feature.module in (None, main := manifest.main_module):
        return [f"`requirements` needs a `part` or an `entry` other than {main} to run under it"]
    if not (folder / feature.requirements).is_file():
        cure = "create it empty, and fill it with `arena refresh --lock-only`"
        return [f"{feature.requirements} is not beside it; {cure}"]
    return []
