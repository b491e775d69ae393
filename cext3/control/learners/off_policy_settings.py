"""Settings that SAC and TD3 share."""

from pydantic import Field

from cext3.control.learners.settings import LearnerSettings


class OffPolicySettings(LearnerSettings):
    """What a learner with a replay buffer and target networks has."""

    steps: int = Field(ge=0)
    """Environment steps, warm-up included (N_steps)."""

    buffer_size: int = Field(ge=1)
    """Most recent transitions kept for replay (|B|)."""

    warmup_steps: int = Field(default=200, ge=0)
    """Steps with uniformly random actions before learning begins."""

    tau: float = Field(default=0.005, gt=0, le=1)
    """Share of the way to its online network that a target network moves in one update."""
