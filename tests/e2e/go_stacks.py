"""What the profile of tests/programs/stacks.go must show, whichever Go built it."""

# A function in which it works, and its callers up to main.spend.
CALLS = [("crypto/sha256.Sum256", "main.hash"), ("main.leaf", "main.count"), ("time.now", "main.clock")]


def assert_go_callers(profile):
    for function, caller in CALLS:
        assert profile.seconds(function, caller, "main.spend") >= 0.95 * profile.seconds(function) > 0
    assert profile.seconds("main.spend") > 0.8 * profile.sampled_seconds()
    assert profile.seconds("[incomplete stack]") < 0.03 * profile.seconds()
