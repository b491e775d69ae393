"""Settings that PPO, SAC and TD3 share."""

from pydantic import Field, PositiveInt

from cext3.settings import Settings


class LearnerSettings(Settings):
    """What every learner has. The defaults are those of the paper's Table 4."""

    hidden_sizes: tuple[PositiveInt, ...] = Field(default=(64, 64), min_length=1)
    """Units in each hidden layer of the actor and of every critic."""

    gamma: float = Field(default=0.95, ge=0, lt=1)
    """Discount per step."""

    learning_rate: float = Field(default=3e-4, gt=0, le=1)
    """Adam's step size, for everything that is learned."""

    batch_size: int = Field(default=64, ge=2)
    """Transitions in a minibatch."""

    warm_start: bool = True
    """Start with actions near the middle of their range (6.8); false for a random final layer."""

    warm_start_gain: float = Field(default=0.01, ge=0)
    """Gain of the actor's orthogonal final layer under a warm start."""

    validate_every: int = Field(default=10, ge=1)
    """Updates (PPO) or environment steps (SAC, TD3) between checkpoints."""

    encoder_size: int = Field(default=0, ge=0)
    """Units in a learned encoder of the observation's geometric part (8.3); 0 for none."""
