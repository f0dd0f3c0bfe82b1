"""Starts programs in order, starts again any that dies, and stops them all."""

import os
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from grape_vla.errors import GrapeError

_START_WITHIN = 300
_STOP_WITHIN = 15
_RESTART_AFTER = 1
_SPARE_PORTS = range(11_000, 32_000)  # Above those that browsers refuse, and below the ephemeral ones.


@dataclass(frozen=True)
class Program:
    name: str
    command: Sequence[str]
    environment: Mapping[str, str] = field(repr=False)
    is_ready: Callable[[], bool] | None
    """None for one that does its work and ends."""
    needs: Sequence[str] = ()
    stop_signal: int = signal.SIGTERM


def _hold(held: ExitStack, port: int) -> int:
    held.enter_context(socket.create_server(("127.0.0.1", port)))
    return port


def _hold_any(held: ExitStack) -> int:
    """Not one that the system picks: it may give that to any outgoing connection before a service listens."""
    first = 32 * os.getpid()  # Platforms that start at once look in different places.
    for at in range(first, first + len(_SPARE_PORTS)):
        with suppress(OSError):
            return _hold(held, _SPARE_PORTS[at % len(_SPARE_PORTS)])
    raise GrapeError("No port is free on 127.0.0.1.")


def free_ports(wanted: Sequence[int]) -> list[int]:
    """The ports of loopback, with a free one for each 0."""
    with ExitStack() as held:
        for port in filter(None, wanted):
            try:
                _hold(held, port)
            except (OSError, OverflowError) as error:
                cause = os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
                raise GrapeError(f"Can't listen on port {port}: {cause}. Choose another.") from None
        return [port or _hold_any(held) for port in wanted]


class Supervisor:
    """`programs` come after those that they need. Each writes to NAME.log in `logs`."""

    def __init__(self, programs: Sequence[Program], logs: Path) -> None:
        self.programs, self.logs = {program.name: program for program in programs}, logs
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self.on_restart: Callable[[str], None] = lambda name: None
        self._stopping, self._stopped, self._changing = threading.Event(), threading.Event(), threading.Lock()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self.logs.mkdir(parents=True, exist_ok=True)
        try:
            self._start_all()
        except BaseException:
            self._stop_all()
            raise
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._stop_all()

    @contextmanager
    def holding_off(self) -> Iterator[None]:
        """Meanwhile, what dies stays down."""
        with self._changing:
            yield

    def _start(self, program: Program) -> None:
        with (self.logs / f"{program.name}.log").open("ab") as log:
            self.processes[program.name] = subprocess.Popen(
                program.command,
                env={**program.environment, "GRAPE_SUPERVISOR": str(os.getpid())},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C is for us, and we stop them in order.
            )

    def _start_all(self) -> None:
        ready: set[str] = set()
        deadline = time.monotonic() + _START_WITHIN
        while waiting := [each for each in self.programs.values() if each.name not in ready]:
            for program in waiting:
                if program.name not in self.processes:
                    if ready.issuperset(program.needs):
                        self._start(program)
                    continue
                code = self.processes[program.name].poll()
                if (code is None and program.is_ready()) if program.is_ready else code == 0:
                    ready.add(program.name)
                elif code is not None or time.monotonic() > deadline:
                    log = self.logs / f"{program.name}.log"
                    ending = "\n".join(log.read_text("utf-8", "replace").splitlines()[-5:])
                    raise GrapeError(f"{program.name} didn't start. {log} ends:\n{ending}")
            time.sleep(0.2)

    def _watch(self) -> None:
        while not self._stopping.wait(_RESTART_AFTER):
            for name, program in self.programs.items():
                with self._changing, suppress(OSError):  # With a full disk, say. It is tried again.
                    if (
                        program.is_ready
                        and self.processes[name].poll() is not None
                        and not self._stopping.is_set()
                    ):
                        self._start(program)
                        self.on_restart(name)
        self._stopped.wait()  # A child that is tied to its parent dies with the thread that started it.

    def _stop_all(self) -> None:
        with self._changing:
            left = {name: self.programs[name] for name in self.processes}
            while left:
                needed = {name for program in left.values() for name in program.needs}
                last = [left.pop(name) for name in list(left) if name not in needed]
                for program in last:
                    self.processes[program.name].send_signal(program.stop_signal)
                deadline = time.monotonic() + _STOP_WITHIN
                for process in (self.processes[program.name] for program in last):
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(max(deadline - time.monotonic(), 0))
                    process.kill()
                    process.wait()
        self._stopped.set()


def interrupt_on_signals() -> None:
    """The first SIGINT, SIGTERM or SIGHUP raises KeyboardInterrupt. No later one cuts the clean-up short."""
    signals = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # Unless under nohup.
        signals.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for each in signals:
            signal.signal(each, signal.SIG_IGN)
        raise KeyboardInterrupt

    for each in signals:
        signal.signal(each, interrupt)
