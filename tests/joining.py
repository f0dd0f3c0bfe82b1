"""The rover example, offered through the client from threads of the test."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import own_environment as rover

import grape_client

ACTIONS = grape_client.ActionSpec(rover.ACTIONS.names, rover.ACTIONS.units, rover.ACTIONS.rate)
WIDE = grape_client.Limits(-9, 9, max_delay=None)


def rover_suite(env=rover.RoverEnv, name="far-rover", **options):
    task = grape_client.Task("dock", rover.DOCK.instruction, lambda split: env(), rover.DOCK.keypoints, 25)
    return grape_client.Suite(name, [task], ACTIONS, **options)


@contextmanager
def joined(url, token, *suites, limits=WIDE):
    """A client for each of `suites`. Yields their futures, once each has joined or failed."""
    until, arrived = threading.Event(), threading.Semaphore(0)

    class Until:
        def __init__(self):
            self.asked, self.wait = False, until.wait

        def is_set(self):
            if not self.asked:
                self.asked = True
                arrived.release()
            return until.is_set()

    with ThreadPoolExecutor(len(suites)) as threads:
        clients = []
        try:
            for suite in suites:
                clients.append(threads.submit(grape_client.join, suite, limits, url, token, until=Until()))
                while not arrived.acquire(timeout=0.01):
                    if clients[-1].done():
                        clients[-1].result()
            yield clients
        finally:
            until.set()
