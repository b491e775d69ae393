"""Settings of TD3."""

from pydantic import Field

from cext3.control.learners.off_policy_settings import OffPolicySettings


class TD3Settings(OffPolicySettings):
    """Twin delayed deterministic policy gradient (6.6). Noise is in half-widths of the range."""

    steps: int = Field(default=2_000, ge=0)
    """Environment steps, warm-up included (N_steps)."""

    buffer_size: int = Field(default=10_000, ge=1)
    """Most recent transitions kept for replay (|B|)."""

    smoothing_std: float = Field(default=0.05, ge=0)
    """Standard deviation of the noise on the target action (sigma_p, Eq. 21)."""

    smoothing_clip: float = Field(default=0.1, ge=0)
    """Largest size of the noise on the target action (c, Eq. 21)."""

    policy_delay: int = Field(default=2, ge=1)
    """Critic updates for each update of the actor and the target networks (d_p)."""

    initial_exploration_std: float = Field(default=0.1, ge=0)
    """Standard deviation of the exploration noise at the start (sigma_init, Eq. 22)."""

    final_exploration_std: float = Field(default=0.02, ge=0)
    """Standard deviation of the exploration noise after its decay (sigma_final)."""

    exploration_decay_share: float = Field(default=0.5, gt=0, le=1)
    """Share of the steps, warm-up included, over which the exploration noise decays linearly."""
