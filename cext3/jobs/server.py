"""A process that imports what a run's jobs need, once, and forks each job from itself.

Importing Numba, PyTorch or Matplotlib takes longer than a small job's own work. The server never
imports a user's module and never computes, so each job starts from the same state.
"""

import atexit
import contextlib
import gc
import json
import os
import select
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cext3.jobs.launch import CEXT3, PROGRESS_VARIABLES, SERVER_VARIABLE, wait_for
from cext3.loading import users_imports

# As Snakemake sets them for a job. A thread that a library starts would not survive the fork.
_ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMEXPR")}


@contextlib.contextmanager
def running() -> Iterator[None]:
    """Within the block, serve the jobs that this process launches. Only Linux forks safely."""
    if sys.platform != "linux":
        yield
        return
    # Only its owner can enter the folder, and so ask for a job.
    with tempfile.TemporaryDirectory(prefix="cext3-") as folder:
        with socket.socket(socket.AF_UNIX) as listener:
            try:
                listener.bind(address := f"{folder}/jobs")
            except OSError:  # too long a path, or a file system without sockets
                yield
                return
            listener.listen()
            server = subprocess.Popen(
                [*CEXT3, "job", "serve", str(listener.fileno())],
                stdin=subprocess.PIPE,
                pass_fds=[listener.fileno()],
                env=os.environ | _ONE_THREAD | PROGRESS_VARIABLES,
            )
        os.environ[SERVER_VARIABLE] = address
        with server:  # closes its input, which ends it
            try:
                yield
            finally:
                del os.environ[SERVER_VARIABLE]


def serve(descriptor: int, run: Callable[[list[str]], object]) -> None:
    """Fork a job for each request on a socket, in which `run` is called with its arguments."""
    succeeded = False

    @atexit.register  # first, so that every library's own handler runs before it
    def skip_teardown() -> None:
        """Taking the libraries apart costs more than a small job. A user's files may need it."""
        if succeeded and not users_imports():
            sys.stdout.flush()
            os._exit(0)

    run(_fork_jobs(descriptor))
    succeeded = True


def _fork_jobs(descriptor: int) -> list[str]:
    """Serve until standard input closes. This returns only in a job, with the job's arguments."""
    on_interrupt = signal.signal(signal.SIGINT, signal.SIG_IGN)
    sources, supervisors = _source_versions(), set[int]()
    with socket.socket(fileno=descriptor) as listener:
        while sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:
            supervisors = {pid for pid in supervisors if not os.waitpid(pid, os.WNOHANG)[0]}
            with _next_request(listener) as (launcher, request, streams):
                if request is None:
                    continue
                _try_to_preload(request["arguments"])
                if _source_versions() != sources:
                    break  # what is in memory is outdated, so the other jobs start afresh
                if (supervisor := os.fork()) == 0:
                    listener.close()
                    _fork_and_supervise(launcher)
                    signal.signal(signal.SIGINT, on_interrupt)
                    _become_job(request, streams)
                    return list(request["arguments"])
                supervisors.add(supervisor)
    for supervisor in supervisors:
        os.waitpid(supervisor, 0)
    os._exit(0)


@contextlib.contextmanager
def _next_request(listener: socket.socket) -> Iterator[tuple[socket.socket, Any, list[int]]]:
    """Yield a launcher's connection, its request unless it was cut short, and its two outputs."""
    launcher, _ = listener.accept()
    with launcher, launcher.makefile("rb") as incoming:
        streams = socket.recv_fds(launcher, 1, 2)[1]
        line = incoming.readline()
        yield launcher, json.loads(line) if line.endswith(b"\n") else None, streams
        for stream in streams:
            os.close(stream)


def _try_to_preload(arguments: list[str]) -> None:
    with contextlib.suppress(Exception):  # the job meets the same error, and reports it
        from cext3.jobs.preload import preload

        preload(arguments)
    gc.freeze()  # or each job's collector would copy the pages that they share


def _source_versions() -> dict[Path, tuple[int, int]]:
    statuses = ((path, path.stat()) for path in Path(__file__).parents[1].rglob("*.py"))
    return {path: (status.st_ctime_ns, status.st_size) for path, status in statuses}


def _fork_and_supervise(launcher: socket.socket) -> None:
    """Return in the job. Its parent reports how it ended, or kills it if the launcher goes."""
    with contextlib.suppress(OSError):
        launcher.sendall(b"\n")
    if (job := os.fork()) == 0:
        return

    def follow_launcher() -> None:
        with contextlib.suppress(OSError):
            launcher.recv(1)
        with contextlib.suppress(ProcessLookupError):
            os.kill(job, signal.SIGKILL)

    try:
        threading.Thread(target=follow_launcher, daemon=True).start()
        launcher.sendall(json.dumps(wait_for(job)).encode() + b"\n")
    finally:
        os._exit(0)


def _become_job(request: dict[str, Any], streams: list[int]) -> None:
    with Path(os.devnull).open() as nothing:
        for target, source in enumerate([nothing.fileno(), *streams]):
            os.dup2(source, target)
    os.chdir(request["folder"])
    os.environ.update(request["variables"])
    # As in a new process, draws that a user's code leaves unseeded must differ between jobs.
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
    if torch := sys.modules.get("torch"):
        torch.default_generator.seed()
