"""Print every table, or those named: `python -m benchmarks epoch learners`.

Each runs in a process of its own, since libraries read their settings as they are imported.
"""

import os
import platform
import subprocess
import sys
from functools import partial

ONE_THREAD = {"OMP_NUM_THREADS": "1", "TQDM_DISABLE": "1"}
AVX2_ONLY = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+sse4.2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "OPENBLAS_CORETYPE": "Haswell",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
}
# name: (module, variables, whether it is held to one core)
TABLES = {
    "epoch": ("epoch", ONE_THREAD, True),
    "wide_jax": ("epoch", ONE_THREAD | {"XLA_FLAGS": "--xla_cpu_prefer_vector_width=512"}, True),
    "avx2": ("epoch", ONE_THREAD | AVX2_ONLY, True),
    "field": ("field", ONE_THREAD, True),
    "features": ("features", ONE_THREAD, True),
    "interfaces": ("interfaces", ONE_THREAD, True),
    "learners": ("learners", ONE_THREAD, True),
    "cells": ("cells", ONE_THREAD, True),
    "bidding": ("bidding", ONE_THREAD, True),
    "scale": ("scale", {}, False),
    "commands": ("commands", {}, False),
    "overhead": ("overhead", ONE_THREAD, False),
    "promotion": ("promotion", {}, False),
    "demo": ("demo", {}, False),
    "logs": ("logs", {}, False),
    "validation": ("validation", {"TQDM_DISABLE": "1"}, False),
}

for name in sys.argv[1:] or TABLES:
    if name not in TABLES:
        sys.exit(f"unknown table {name!r}; use some of {', '.join(TABLES)}")
    if name in ("wide_jax", "avx2") and platform.machine() not in ("x86_64", "AMD64"):
        continue
    module, variables, one_core = TABLES[name]
    pin = None
    if one_core and hasattr(os, "sched_setaffinity"):  # JAX has no setting for its thread count
        pin = partial(os.sched_setaffinity, 0, {min(os.sched_getaffinity(0))})
    print(f"## {name}\n", flush=True)
    command = [sys.executable, "-m", f"benchmarks.{module}"]
    subprocess.run(command, env=os.environ | variables, preexec_fn=pin, check=True)
