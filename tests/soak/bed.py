"""The host's side of a test bed that works through gauntlet cases."""

import json
import os
import signal

import descendants
from harness import REPOSITORY, Shell, wait_until

TESTBED = REPOSITORY / "scripts/testbed"
FETCH_SECONDS = 900
SILENCE_SECONDS = 180  # Longer than all the limits of one run together.
# Reading libc's debug file would take a guest kernel longer than the case does. Mounts stay in the bed.
WITHOUT_DEBUG_FILES = ["sh", "-c", 'mount -t tmpfs tmpfs /usr/lib/debug 2>/dev/null; exec "$@"', "sh"]


def fetch(name, shell):
    shell.run(TESTBED, name, env=dict(os.environ), as_root=True, timeout=FETCH_SECONDS)


def start(name, shell, *command, env=None):
    """The bed's cache is found from our own environment, and programs on the PATH of every other test."""
    env = os.environ | {"PATH": shell.environment["PATH"]} | (env or {})
    return shell.start(TESTBED, name, *command, env=env, as_root=True)


class Bed:
    """One boot checks all the named `cases` in order. If it is lost, another takes over at the next."""

    def __init__(self, name, folder, guest_arguments, cases):
        self._name = name
        self._folder = folder
        self._guest_arguments = guest_arguments
        self._pending = list(cases)
        self._verdicts = {}
        self._boot()

    def verdict(self, case):
        """Returns "passed", "skipped" or "failed", and the reason."""
        while case not in self._verdicts:
            if not self._guest:
                self._boot()
            self._verdicts[self._pending.pop(0)] = self._next_verdict()
        return self._verdicts[case]

    def _boot(self):
        tests = REPOSITORY / "tests"
        command = ["python3", "-B", tests / "soak/bed_guest.py", *self._guest_arguments, *self._pending]
        env = {"PYTHONPATH": f"{tests}:{tests}/e2e"}
        self._shell = Shell(self._folder)
        self._guest = start(self._name, self._shell, *WITHOUT_DEBUG_FILES, *command, env=env)
        self._lines_read = 0
        descendants.spared.add(self._guest.pid)

    def _unread_lines(self):
        return self._guest.output()[0].split(b"\n")[self._lines_read:-1]

    def _has_news(self):
        return self._unread_lines() or not self._guest.is_running()

    def _next_verdict(self):
        verdict, reason = "failed", "before its first run"
        try:
            while True:
                wait_until(self._has_news, "its next line", SILENCE_SECONDS)
                assert self._unread_lines(), "it ended"
                verdict, reason, *is_provisional = json.loads(self._unread_lines()[0])
                self._lines_read += 1
                if not is_provisional:
                    return verdict, reason
        except AssertionError as loss:
            errors = self._guest.output()[1].decode(errors="replace")
            self.close()
            return verdict, f"{reason}: the bed was lost ({loss})\n{errors[-4000:]}"

    def close(self):
        if not self._guest:
            return
        guest, self._guest = self._guest, None
        descendants.spared.remove(guest.pid)
        try:
            os.kill(guest.pid, signal.SIGTERM)  # This lets scripts/testbed remove its files.
            guest.wait(status=None)
        finally:
            self._shell.close()
