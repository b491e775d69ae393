"""The worlds in which `cext3 compare` plays: what no file can tell, varied one thing at a time."""

from typing import TYPE_CHECKING

import numpy as np

from cext3.advice.platform import FittedPlatform, Platform
from cext3.game.config import GameConfig
from cext3.game.participation import Exit, Mask
from cext3.game.payout import share_out
from cext3.game.population import Array
from cext3.readers import limits

if TYPE_CHECKING:
    from cext3.game.epoch import Epoch

ASSUMED = "as assumed"
WITH_EXIT = "creators who lose income leave"


def income_shares(epoch: "Epoch") -> Array:
    """Return (n,) creators' shares of a fixed budget. If some pay is negative, all is lifted."""
    return share_out(1.0, epoch.pay[epoch.present])(epoch.pay, epoch.creators) * epoch.present


class IncomeFalls(Exit):
    """Creators leave when their share of the budget stays too low."""

    least: tuple[float, ...]
    """For each creator."""

    def discontented(self, epoch: "Epoch") -> Mask:
        return income_shares(epoch) < np.array(self.least)


def worlds_of(platform: Platform, config: GameConfig) -> dict[str, GameConfig]:
    """Return the worlds beside the assumed one. That with exit gets its rule in each episode."""
    worlds = {
        "creators make bold changes": config.replace(step_size=0.6, lbr_rounds=1, lbr_candidates=4),
        "creators know what pays": config.replace(behaviour="gradient"),
        "three in four never change": config.replace(
            behaviour={"base": "mixture", "of": ["better_response", "static"], "shares": [1, 3]}
        ),
        WITH_EXIT: config,
        "the platform's scores are off": config.replace(score_noise=config.temperature / 2),
    }
    counts = [config.n_creators // 2, config.n_creators * 2]
    if isinstance(platform, FittedPlatform):
        # A log tells how many creators there are, but only the most used take part.
        more = min(counts[1], len(platform.creators.ids))
        counts = [more] if more > config.n_creators else []
    if not isinstance(platform, FittedPlatform) or platform.options.temperature:
        for temperature in (config.temperature / 2, config.temperature * 2):
            name = f"temperature {temperature / platform.scale:g}"
            worlds[name] = config.replace(temperature=temperature)
    for count in counts:
        if 1 <= count <= limits.CREATORS.most:
            worlds[f"{count:,} creators"] = config.replace(n_creators=count)
    return worlds
