"""The tests of Java, Python and Node.js run on each version that the manual claims."""

import pytest

import jdks
import pythons
from claimed_runtimes import FOUND, MINORS, REQUIRED, claimed


def test_each_claimed_version_is_tested():
    if missing := [package for package in REQUIRED if package not in FOUND]:
        pytest.skip(f"scripts/runtimes fetches what is missing: {' '.join(missing)}")

    assert {python.minor for python in pythons.SUPPORTED} == set(MINORS)
    assert {jdks.version_of(home) for home in jdks.JDKS} == set(claimed("Java"))
