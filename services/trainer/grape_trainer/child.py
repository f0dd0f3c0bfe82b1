"""The process that does a worker's jobs, so that one can be killed. Starting is slow, so it stays for more.

It reads a lease on each line of its input, and dies when that closes. It writes a line for each job's
outcome, and an empty one twice a second to show that it is alive.
"""

import json
import os
import queue
import signal
import sys
import threading
import time


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.dup(1)
    os.dup2(2, 1)  # Environments print.
    leases: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        for line in sys.stdin.buffer:
            leases.put(line)
        os._exit(0)

    def beat() -> None:
        while True:
            os.write(replies, b"\n")
            time.sleep(0.5)

    for loop in (listen, beat):
        threading.Thread(target=loop, daemon=True).start()

    from grape_trainer.work import Work  # Only now, as it can take longer than a lease.

    work = Work()
    while True:
        os.write(replies, json.dumps(work.attempt(**json.loads(leases.get()))).encode() + b"\n")


if __name__ == "__main__":
    main()
