"""Settings of PPO."""

from typing import Self

from pydantic import Field, model_validator

from cext3.control.learners.settings import LearnerSettings


class PPOSettings(LearnerSettings):
    """Proximal policy optimisation (6.4). Action noise is in half-widths of the action range."""

    updates: int = Field(default=200, ge=0)
    """Rollouts to collect and learn from (N_updates)."""

    n_envs: int = Field(default=8, ge=1)
    """Independent environments in a rollout (n_env)."""

    rollout_steps: int = Field(default=128, ge=1)
    """Steps that each environment takes in a rollout (T_roll)."""

    passes: int = Field(default=10, ge=1)
    """Most passes over a rollout (the inner epochs, K)."""

    clip_range: float = Field(default=0.2, gt=0, lt=1)
    """How far the probability ratio may leave 1 and still be rewarded (epsilon, Eq. 12)."""

    gae_lambda: float = Field(default=0.95, ge=0, le=1)
    """Weight of later steps in an advantage (lambda, Eq. 13)."""

    target_kl: float | None = Field(default=0.015, gt=0)
    """KL divergence from the rollout's policy that ends the passes; null for no limit."""

    initial_log_std: float = Field(default=-1.0, ge=-20, le=2)
    """Log standard deviation of the action noise at the start (log sigma_0)."""

    min_log_std: float = Field(default=-2.3, ge=-20, le=2)
    """Floor of the log standard deviation."""

    max_gradient_norm: float = Field(default=0.5, gt=0)
    """Norm to which the joint gradient of actor and critic is clipped."""

    value_weight: float = Field(default=1.0, ge=0)
    """Weight of the value loss (c_v, Eq. 14)."""

    entropy_weight: float = Field(default=0.0, ge=0)
    """Weight of the entropy bonus (c_e, Eq. 14)."""

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.initial_log_std < self.min_log_std:
            raise ValueError("initial_log_std must be at least min_log_std")
        if self.n_envs * self.rollout_steps < 2:
            raise ValueError("n_envs * rollout_steps must be at least 2 to normalise advantages")
        return self
