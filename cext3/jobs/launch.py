"""Run `cext3 ARGUMENTS` as a job and note what it cost: `python -I -S launch.py TIMES ARGUMENTS`.

The job is forked from the run's server if there is one, and otherwise started afresh. This file
is a program of its own that imports nothing of cext3's, so that it starts at once.
"""

import json
import os
import signal
import socket
import sys
import time
from typing import Any

SERVER_VARIABLE = "CEXT3_JOB_SERVER"
"""Holds the path of the server's socket."""
PROGRESS_VARIABLES = {"TQDM_DELAY": "15", "TQDM_MININTERVAL": "15"}
_PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
CEXT3 = (sys.executable, "-P", os.path.join(_PACKAGE, "__main__.py"))
"""Runs this very copy of cext3, with no folder of the user's on Python's path."""


def wait_for(job: int) -> dict[str, Any]:
    _, status, usage = os.wait4(job, 0)
    return {
        "status": os.waitstatus_to_exitcode(status),
        "cpu_time": usage.ru_utime + usage.ru_stime,
        "max_rss": usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
    }


def _outlast_the_job() -> None:
    """Ctrl-C reaches the job too, which then needs time to tidy up."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _afresh(arguments: list[str], variables: dict[str, str]) -> dict[str, Any]:
    job = os.posix_spawn(sys.executable, [*CEXT3, *arguments], variables)
    _outlast_the_job()
    return wait_for(job)


def _on_server(arguments: list[str], variables: dict[str, str]) -> dict[str, Any] | None:
    """Return how the job ended, or None if no server took it."""
    request = {"arguments": arguments, "variables": variables, "folder": os.getcwd()}
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            connection.connect(variables[SERVER_VARIABLE])
            socket.send_fds(connection, [b"\n"], [1, 2])
            connection.sendall(json.dumps(request).encode() + b"\n")
            if not connection.recv(1):
                return None
        except (KeyError, OSError):
            return None
        _outlast_the_job()
        answer = connection.makefile().readline()
    return json.loads(answer) if answer else sys.exit("cext3: the job's supervisor was killed")


def main(times: str, arguments: list[str]) -> int:
    start, variables = time.monotonic(), os.environ | PROGRESS_VARIABLES
    ending = _on_server(arguments, variables) or _afresh(arguments, variables)
    if (status := int(ending["status"])) < 0:
        print(f"cext3: the job was ended by {signal.Signals(-status).name}", file=sys.stderr)
        return 128 - status
    if status == 0:
        costs = (time.monotonic() - start, ending["cpu_time"], ending["max_rss"])
        with open(times, "w", encoding="utf-8") as file:
            print("s\tcpu_time\tmax_rss", "\t".join(f"{c:.2f}" for c in costs), sep="\n", file=file)
    return status


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1], sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
