"""The tiny study through a real one-node Slurm that listens on loopback only."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

CONFIGURATION = """\
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc={folder}/jobs.txt
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=all Nodes={host} Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def slurm():
    """Yield the folder of a running cluster."""
    programs = all(map(shutil.which, ("munged", "slurmctld", "slurmd")))
    if not (programs and os.geteuid() == 0 and find_spec("snakemake_executor_plugin_slurm")):
        pytest.skip("needs root, Debian's slurm-wlm and munge, and cext3[slurm]")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        host, ports = socket.gethostname().partition(".")[0], (free_port(), free_port())
        (folder / "slurm.conf").write_text(
            CONFIGURATION.format(host=host, ports=ports, folder=folder)
        )
        (folder / "munge.key").write_bytes(os.urandom(128))
        # The plugin drops SLURM_CONF before it calls srun, which must still find this cluster.
        srun = f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {shutil.which("srun")} "$@"\n'
        (folder / "srun").write_text(srun)
        (folder / "srun").chmod(0o755)
        variables = os.environ | {"SLURM_CONF": str(folder / "slurm.conf")}
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed", "log")]
        munged = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files]
        for command in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
            daemon = stack.enter_context(subprocess.Popen(command, env=variables))
            stack.callback(daemon.terminate)
            time.sleep(2)
        yield folder


@pytest.mark.slow
def test_a_study_runs_on_slurm_with_the_same_results(slurm, built, tmp_path):
    workspace = type(built).create(tmp_path / "cluster")
    options = ("--profile", "profiles/slurm", "--slurm-no-account", "--slurm-status-command=squeue")
    quick = ("--slurm-init-seconds-before-status-checks=5", "--seconds-between-status-checks=3")
    path = f"{slurm}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    workspace.snakemake(*options, *quick, SLURM_CONF=str(slurm / "slurm.conf"), PATH=path)
    assert workspace.contents() == built.contents()
    jobs = (slurm / "jobs.txt").read_text()
    assert jobs.count("JobState=COMPLETED") == 11
    assert "TimeLimit=30 " in jobs
