"""The program of the Python profile. It imports no file, so the profile names none of the machine's."""

import time


def fibonacci(number):
    return number if number < 2 else fibonacci(number - 1) + fibonacci(number - 2)


class Report:
    def render(self):
        return sorted(str(number) for number in range(20000))


def parse():
    while time.process_time() < 0.3:
        fibonacci(12)
        fibonacci(22)
        Report().render()


parse()
