"""Writing where the user chose. Only Arena's own earlier output of the same kind is replaced."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import stat
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from arena.errors import UsageError

PARTIAL = re.compile(r"\.arena-[0-9a-f]{16}\.part")
"""The name of what is being written. Only a kill leaves one behind."""
_HEAD_BYTES = 2**20
_Listing = dict[str, list[str]]


@dataclass(frozen=True, slots=True)
class Kind:
    name: str
    """As in "not NAME"."""
    recognises: Callable[[bytes], object]
    """Given the start of a file."""
    cure: str = "choose another --out"


@dataclass(frozen=True, slots=True)
class FolderKind:
    name: str
    marker: str
    """The file that lists what was written, with digests."""
    recognises: Callable[[bytes], object]
    """For a file that is not listed: an earlier release wrote it, or a copy lost the marker."""
    numbered: str = ""
    """A pattern for files that may be stale in a folder with no marker."""


def check_file(path: Path, kind: Kind) -> None:
    """For use before the work, so that none is lost. It creates nothing."""
    if _is_stream(path):
        return
    target = Path(os.path.realpath(path))
    if os.path.lexists(target) and not holds(target, kind.recognises):
        raise UsageError(f"{path}: exists and is not {kind.name}; move it, or {kind.cure}")
    _check_writable(target, kind.cure)


def replace_file(path: Path, text: str, kind: Kind) -> None:
    """A link is followed and kept. A pipe or a device is written to."""
    check_file(path, kind)
    if is_standard_output(path):
        sys.stdout.write(text)
    elif _is_descriptor(path, 2):
        sys.stderr.write(text)
    elif _is_stream(path):
        with open(path, "ab") as stream:
            stream.write(_encoded(text))
    else:
        write_atomically(Path(os.path.realpath(path)), text)


def replace_folder(
    folder: Path, files: Mapping[str, str | Callable[[], str]], kind: FolderKind
) -> None:
    """Other files stay. A text that is costly is given as a function, called after the checks."""
    marker, cure = folder / kind.marker, "choose another --out"
    listed = _read_marker(marker)
    ours = _earlier_files(folder, list(files), listed, kind)
    for name in files:
        if not _is_plain(folder, name) or (name not in ours and not holds(folder / name)):
            raise UsageError(
                f"{folder / name}: is not part of {kind.name} as Arena wrote it; move it, or {cure}"
            )
        _check_writable(folder / name, cure)
    _check_writable(marker, cure)
    # An edited file stays listed, or its opening would pass it off as ours next time.
    edited = {n: d for n, d in listed.items() if n not in ours and os.path.lexists(folder / n)}
    written: _Listing = {}
    with _partial(folder) as staging:
        staging.mkdir()
        for number, (name, text) in enumerate(files.items()):
            data = _encoded(text if isinstance(text, str) else text())
            (staging / str(number)).write_bytes(data)
            written[name] = [hashlib.sha256(data).hexdigest()]
        # Both generations are listed while they are mixed, so a kill leaves a folder that we know.
        both = {name: ours.get(name, []) + written.get(name, []) for name in ours | written}
        write_atomically(marker, _marker_text(edited | both))
        for number, name in enumerate(files):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            _move(staging / str(number), folder / name)
    for name in ours.keys() - written.keys():
        (folder / name).unlink(missing_ok=True)
    write_atomically(marker, _marker_text(edited | written))


def write_atomically(path: Path, text: str) -> None:
    """With no check: for a file that the caller knows to be Arena's."""
    try:
        with _partial(path.parent) as partial:
            partial.write_bytes(_encoded(text))
            _move(partial, path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None


def holds(path: Path, recognises: Callable[[bytes], object] = lambda _: False) -> bool:
    """Whether nothing is there, or a plain file that is empty or recognised."""
    try:
        if not stat.S_ISREG(path.lstat().st_mode):
            return False
        with open(path, "rb") as file:
            head = file.read(_HEAD_BYTES)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return not head or bool(recognises(head.replace(b"\r\n", b"\n")))


def is_standard_output(path: Path) -> bool:
    return _is_descriptor(path, 1)


def _is_descriptor(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except OSError:
        return False


def _is_stream(path: Path) -> bool:
    """An open descriptor is one even if it leads to a file, which a rename would cut off."""
    if _is_descriptor(path, 1) or _is_descriptor(path, 2):
        return True
    numbered = os.path.realpath(path.parent) == os.path.realpath("/dev/fd")
    return os.path.exists(path) and (numbered or path.is_fifo() or path.is_char_device())


def _check_writable(path: Path, cure: str) -> None:
    parent = next(each for each in path.absolute().parents if os.path.lexists(each))
    locked = os.path.exists(path) and not os.access(path, os.W_OK)
    if locked or not parent.is_dir() or not os.access(parent, os.W_OK | os.X_OK):
        raise UsageError(f"{path}: cannot be written as a file; {cure}")


def _earlier_files(folder: Path, names: list[str], listed: _Listing, kind: FolderKind) -> _Listing:
    """Those that are still as Arena wrote them. One that was edited is the user's."""
    if not listed and kind.numbered:
        names = names + [str(each.relative_to(folder)) for each in folder.glob(kind.numbered)]
    found = {}
    for name in dict.fromkeys([*names, *listed]):
        path = folder / name
        if _is_plain(folder, name) and path.is_file():
            with open(path, "rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            if digest in listed[name] if name in listed else holds(path, kind.recognises):
                found[name] = [digest]
    return found


def _is_plain(folder: Path, name: str) -> bool:
    """Whether it lies in the folder itself, with no link or `..` on the way."""
    inside = Path(os.path.realpath(folder), name)
    return not os.path.isabs(name) and Path(os.path.realpath(inside)) == inside


def _read_marker(path: Path) -> _Listing:
    if not os.path.lexists(path):
        return {}
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        if stat.S_ISREG(path.lstat().st_mode):
            listed = json.loads(path.read_bytes())["written_by_arena"]
            return {name: list(digests) for name, digests in listed.items()}
    raise UsageError(f"{path}: is not Arena's list of its files; move it, or choose another --out")


def _marker_text(listing: _Listing) -> str:
    return json.dumps({"written_by_arena": listing}, indent=1, sort_keys=True) + "\n"


@contextlib.contextmanager
def _partial(folder: Path) -> Iterator[Path]:
    """Not from `tempfile`, whose files only their owner may read."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f".arena-{os.urandom(8).hex()}.part"
    try:
        yield path
    finally:
        if path.is_dir():
            shutil.rmtree(path)
        path.unlink(missing_ok=True)


def _move(source: Path, target: Path) -> None:
    with contextlib.suppress(FileNotFoundError):
        shutil.copymode(target, source)
    source.replace(target)


def _encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")
