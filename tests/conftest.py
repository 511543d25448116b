import itertools

import pytest

from tests.support import cli, write_arena


@pytest.fixture
def run(tmp_path):
    """`arena run` with these arguments, into a new folder. Its output is whole and not wrapped."""
    numbers = itertools.count(1)

    def run(*arguments, **options):
        folder = tmp_path / f"run-{next(numbers)}"
        result = cli("run", *arguments, "--out", folder, "--details", **options)
        result.folder = folder
        return result

    return run


@pytest.fixture
def small_arena(tmp_path):
    """One item, `lookup`: a call, then an answer that relays its result."""
    return write_arena(tmp_path / "small")
