"""Learning stays on one thread: more would not speed it up, and would change its rounding."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import torch
from threadpoolctl import ThreadpoolController


def one_numpy_thread() -> AbstractContextManager:
    """Keep NumPy's matrix products on one thread. Entering is slow, so do it once for a run."""
    return ThreadpoolController().select(user_api="blas").limit(limits=1)


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """Keep torch on one thread.

    Enter it for every update: an environment that starts Numba's threads can reset torch's count.
    """
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
