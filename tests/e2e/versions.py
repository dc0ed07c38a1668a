"""Runs a test on several versions of a runtime."""

import pytest


def each_version(name, versions, describe=str, is_quick=False):
    """Unless the test `is_quick`, only .ci/run repeats it on the versions after the first."""
    later = [] if is_quick else [pytest.mark.slow]
    parameters = [
        pytest.param(version, id=describe(version), marks=later if index else [])
        for index, version in enumerate(versions)
    ]
    return pytest.mark.parametrize(name, parameters)
