"""Fixtures for the public corpora, which are not part of the repository."""

import functools
import os
import tarfile
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder that DSTC5_SLU_SHARED names, which holds `corpora/`. Without it, skip."""
    if not os.environ.get("DSTC5_SLU_SHARED"):
        pytest.skip("DSTC5_SLU_SHARED is not set")
    return Path(os.environ["DSTC5_SLU_SHARED"])


@pytest.fixture(scope="session")
def layout(shared, tmp_path_factory):
    """A function from a layout's name, such as "dstc5-standin", to its unpacked folder."""

    @functools.cache
    def unpack(name):
        folder = tmp_path_factory.mktemp("layout")
        with tarfile.open(shared / "corpora" / "layouts" / f"{name}.tar.xz") as archive:
            archive.extractall(folder, filter="data")
        return folder / name

    return unpack
