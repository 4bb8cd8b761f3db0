"""Programs that some tests need, and that do not come from PyPI."""

import os
import shutil

import pytest


def require(found, what):
    if not found:
        # CI installs them all, so there a skip would hide a broken installation.
        (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(f"{what} is not installed")
    return found


def program(name):
    return require(shutil.which(name), name)
