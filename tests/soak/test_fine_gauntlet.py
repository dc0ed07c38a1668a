"""The whole gauntlet, in every form, on the fine clock at its shortest interval."""

import pytest

from gauntlet import Forbidden, all_names, check_on_fine_clock

pytestmark = pytest.mark.soak


@pytest.mark.parametrize("name", all_names())
def test_is_unharmed_and_seen_on_the_fine_clock(name, tickprof, pytestconfig):
    try:
        check_on_fine_clock(name, tickprof, pytestconfig.shared_folder / "gauntlet")
    except Forbidden as reason:
        pytest.skip(str(reason))
