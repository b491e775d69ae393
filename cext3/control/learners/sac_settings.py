"""Settings of SAC."""

from typing import Self

from pydantic import Field, model_validator

from cext3.control.learners.off_policy_settings import OffPolicySettings


class SACSettings(OffPolicySettings):
    """Soft actor-critic (6.5). Entropy is that of actions rescaled to [-1, 1]."""

    steps: int = Field(default=5_000, ge=0)
    """Environment steps, warm-up included (N_steps)."""

    buffer_size: int = Field(default=50_000, ge=1)
    """Most recent transitions kept for replay (|B|)."""

    initial_alpha: float = Field(default=0.2, gt=0)
    """Weight of the entropy bonus at the start (alpha_init); it is then tuned by Eq. 19."""

    target_entropy: float | None = None
    """Entropy that the tuning aims at (H_target); null for minus the number of action entries."""

    min_log_std: float = Field(default=-5.0, ge=-20, le=10)
    """Floor of the actor's log standard deviation."""

    max_log_std: float = Field(default=2.0, ge=-20, le=10)
    """Ceiling of the actor's log standard deviation."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.min_log_std > self.max_log_std:
            raise ValueError("min_log_std must be at most max_log_std")
        return self
