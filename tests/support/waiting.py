"""Waiting for another thread or process. The limit only keeps a failing test from hanging."""

import time


def until(condition, meanwhile=lambda: None):
    give_up = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < give_up, "it never happened"
        meanwhile()
        time.sleep(0.02)
    return result
