"""The manual's tables and headline figures on the creator game."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from cext3.papers.claims import ENVIRONMENTS, PUBLISHED
from docgen.markdown import code, table
from docgen.published import Published, columns, crossed, intervals, number, numbers

PAPERS_WELFARE = {
    "no_intervention": (0.615, 0.605, 0.629),
    "uir": (0.621, 0.605, 0.635),
    "cmaes": (0.620, 0.605, 0.635),
    "ppo": (0.620, 0.607, 0.639),
    "sac": (0.621, 0.606, 0.638),
    "td3": (0.621, 0.607, 0.639),
}
"""As the paper's Table 5 prints it, in each of ENVIRONMENTS."""

VARIANTS = {
    "centroids_only": "`ppo` with the multiplicative action",
    "residual_only": "`ppo` without the centres",
    "cold_start": "`ppo` with the multiplicative action and no warm start",
    "one_environment": "`ppo` with one rollout environment, not eight",
    "floor_at_zero": "With pay floored at zero",
    "score_noise_0.02": "With `score_noise: 0.02`",
    "score_noise_0.1": "With `score_noise: 0.1`",
    "td3_distances": "Also seeing distances between centres",
    "td3_creators": "Also seeing summaries of creators",
    "td3_encoder": "Seeing both, through a learned encoder",
    "td3_additive": "With the additive action",
    "td3_step_size": "Learning UIR's step sizes",
    "untrained": "Untrained: weights of size^−0.5",
    "model_only": "The guided stage alone",
    "rewards_only": "Paired PPO alone, for as many epochs",
    "rewards_unpaired": "PPO alone, unpaired",
    "not_shared": "A perceptron, not shared by groups",
    "residual_action": "With the residual action",
    "creator_summaries": "Also seeing summaries of creators",
    "ppo_shared": "`ppo` with all three",
    "sac_absolute": "`sac` with the `absolute` action",
    "sac_change": "`sac` with that and `reward: change`",
    "sac_shared": "`sac` with all three",
    "td3_shared": "`td3` with all three",
    "groupwise_segments": "`groupwise` over `uir`, both on 100 segments",
    "sequential": "Creators move in turn",
    "mixed_start": "Creators start spread like the users",
    "noisy_sparse": "`sparse` with noisy moves",
    "all_stresses": "`sparse` with noisy moves and partner groups",
    "drift": "`drift: 0.02`",
    "entry_and_exit": "`turnover: 0.02`",
    "noisy_utilities": "`utility_noise: 0.3`",
    "misclassified": "`misclassification: 0.2`",
    "noisy_payoff": "`payoff_noise: 0.05`",
}
"""What the labels of configs/paper.yaml stand for."""

_WORLDS = "worlds/held_out_overall"


def _named(labels: pd.Series) -> pd.Series:
    return labels.map(lambda label: VARIANTS.get(label, code(label)))


def _rivals(data: pd.DataFrame) -> pd.DataFrame:
    return data[data.method != data.reference]


def _by_method(data: pd.DataFrame, column: str = "vs_uir_pct") -> str:
    cells = intervals(data, column)
    return crossed("Method", _named(data.method), _named(data.environment), cells)


def _by_environment(data: pd.DataFrame) -> str:
    cells = intervals(data, "vs_uir_pct")
    return crossed("Environment", _named(data.environment), _named(data.method), cells)


def gains(name: str, published: Published) -> str:
    return _by_method(_rivals(published[name])) + published.source(name)


def table5_beside_paper(published: Published) -> str:
    ours, rows = published["table5"].set_index(["method", "environment"]), []
    for method, printed in PAPERS_WELFARE.items():
        row = [code(method)]
        for at, environment in enumerate(ENVIRONMENTS):
            found = ours.loc[method, environment]
            pair = [f"{found.welfare:.3f}", f"{printed[at]:.3f}"]
            if method in PUBLISHED:
                pair[0] += ", " + number(found.vs_uir_pct, "+.2f", "%")
                gain = PUBLISHED[method][at]
                pair[1] += ", " + (number(gain, "+.1f", "%") if gain else "0%")
            row += pair
        rows.append(row)
    return table(["Method", *(h for name in ENVIRONMENTS for h in (code(name), "Reported"))], rows)


def checkpoints(published: Published) -> str:
    data = published["checkpoints"]
    return _by_method(data, "validation_gain_pct") + published.source("checkpoints")


def unpaired(published: Published) -> str:
    data = published["unpaired"]
    best = {
        name.removesuffix("_pct").replace("_", " ").capitalize(): numbers(data[name], "+.2f", "%")
        for name in data.filter(like="best_of")
    }
    return columns({"Environment": _named(data.environment), **best}) + published.source("unpaired")


def claims(paper: str, published: Published) -> str:
    """Count the verdicts on the claims of the `Paper` or the `Slides`, and list those that fail."""
    data = published["claims"].map(lambda text: str(text).removeprefix("'"))
    data = data[data.source.str.startswith(paper)]
    counts = data.verdict.value_counts()
    tally = "; ".join(f"{verdict}: {count}" for verdict, count in counts.items())
    failed = data[data.verdict == "does not hold"]
    shown = {
        "Where": failed.source.str.removeprefix(f"{paper}, "),
        "Claim": failed.statement,
        "Reported": failed.published,
        "Measured": failed.measured,
    }
    opening = f"Verdicts on {len(data)} claims ({tally}). These do not hold:\n\n"
    return opening + columns(shown)


def simplifications(published: Published) -> str:
    data = _rivals(published["simplifications"])
    return _by_environment(data) + published.source("simplifications")


def mechanisms(published: Published) -> str:
    data = published["mechanisms"]
    data = data[~data.method.isin([*published["table5"].method, "groupwise"])]
    # A method that changes matching is shown only beside its own reference, which matches alike.
    beside_own = data.own_reference.notna()
    rows = _named(data.method).mask(
        beside_own, lambda name: name + " over " + _named(data.own_reference)
    )
    cells = intervals(data, "vs_uir_pct").mask(beside_own, intervals(data, "vs_own_pct"))
    shown = crossed("Method", rows, _named(data.environment), cells)
    return shown + published.source("mechanisms")


def equity(published: Published) -> str:
    data = published["equity"].query("method in ['uir', 'planner', 'marginal']")
    data = data.sort_values("environment", kind="stable")
    cells = {
        "Environment": _named(data.environment),
        "Method": _named(data.method),
        "Worst group's utility": numbers(data.worst_group_utility, ".3f"),
        "Gini among users": numbers(data.user_gini, ".3f"),
        "Top tenth's share of positive pay": numbers(data.pay_top_share, ".0%"),
        "Creators paid nothing or less": numbers(data.unpaid_share, ".0%"),
        "Gap from `uir` to `central` closed": numbers(data.gap_closed_pct, ".0f", "%"),
    }
    return columns(cells) + published.source("equity")


def extensions(published: Published) -> str:
    data = _rivals(published["extensions"])
    in_sparse = data.environment == "sparse"
    tables = [_by_method(data[in_sparse]), _by_environment(data[~in_sparse])]
    return "\n".join(tables) + published.source("extensions")


def market_sweeps(published: Published) -> str:
    names = ("sweep_mechanism_map", "sweep_thin_market_map")
    data = _rivals(pd.concat(published[name] for name in names))
    ends = data.groupby(["method", "environment"], sort=False).vs_uir_pct.agg(["min", "max"])
    ends = ends.reset_index()
    cells = numbers(ends["min"], "+.2f") + " to " + numbers(ends["max"], "+.2f", "%")
    shown = crossed("Method", _named(ends.method), _named(ends.environment), cells)
    return shown + published.source(*names)


def payoff_noise(published: Published) -> str:
    data = published["sweep_payoff_noise"]
    across, cells = numbers(data.payoff_noise, "g"), numbers(data.welfare, ".3f")
    shown = crossed("Noise, as a share of pay", _named(data.method), across, cells)
    return shown + published.source("sweep_payoff_noise")


def _three_gains(data: pd.DataFrame) -> dict[str, pd.Series]:
    return {
        "End": intervals(data, "final_pct"),
        "Whole episode": intervals(data, "whole_episode_pct"),
        "Worst group": intervals(data, "worst_group_pct"),
    }


def groupwise(published: Published) -> str:
    data = published["trade_offs"].query("method == 'groupwise'")
    cells = {"Environment": _named(data.environment), **_three_gains(data)}
    return columns(cells) + published.source("trade_offs")


def groupwise_headline(published: Published) -> str:
    found = published["trade_offs"].query("method == 'groupwise'").final_pct
    return f"{number(found.min(), '+.2f')} to {number(found.max(), '+.2f', '%')}"


def variants(comparison: str, published: Published) -> str:
    """Lay out a comparison of learners in one environment."""
    name = f"{comparison}_trade_offs"
    data = published[name]
    data = data[~data.method.str.startswith("uir")]
    labels = _named(data.method.str.replace(r".*\((\w+)=(.*)\)", r"\1: \2", regex=True))
    heading = f"In {code(data.environment.iloc[0])}"
    return columns({heading: labels, **_three_gains(data)}) + published.source(name)


def sparse_readings(published: Published) -> str:
    other = published["sparse_random"]
    ring = published["mechanisms"].query("environment == 'sparse' and method in @other.method")
    data = pd.concat([ring, other], ignore_index=True)
    gains = intervals(data, "vs_uir_pct")
    is_uir = data.method == "uir"
    rows = _named(data.method).mask(is_uir, "`uir`'s welfare")
    cells = gains.mask(is_uir, numbers(data.welfare, ".3f"))
    shown = crossed("Method", rows, _named(data.environment), cells)
    return shown + published.source("mechanisms", "sparse_random")


def segments(published: Published) -> str:
    data = _rivals(published["sweep_segments"])
    rows = _named(data.method.str.removesuffix("_segments")) + " on " + numbers(data.segments, "g")
    across = "`utility_noise: " + numbers(data.utility_noise, "g") + "`"
    shown = crossed("Method and segments", rows, across, intervals(data, "vs_uir_pct"))
    return shown + published.source("sweep_segments")


def worlds_overall(published: Published) -> str:
    data = published[_WORLDS].query("method != 'no_intervention'")
    cells = {
        "Method": _named(data.method),
        "Worlds": numbers(data.worlds, "g"),
        "Clear losses": numbers(data.clear_losses, "g"),
        "Lowest gain": numbers(data.worst_gain_pct, "+.1f", "%"),
        "Median gain": numbers(data.median_gain_pct, "+.1f", "%"),
        "Mean gap closed": numbers(data.mean_gap_closed_pct, ".0f", "%"),
    }
    return columns(cells) + published.source(_WORLDS)


def robust_pay_by_world(published: Published) -> str:
    everything = published["worlds/held_out_by_world"].set_index("world", drop=False)
    data, marginal = (everything[everything.method == name] for name in ("robust_pay", "marginal"))
    cells = {
        "World": data.world.map(code),
        "Gain": intervals(data, "gain_pct"),
        "`marginal`'s gain": numbers(marginal.gain_pct, "+.2f", "%"),
        "Gap closed": numbers(data.gap_closed_pct, ".0f", "%"),
        "Worst group's gain": numbers(data.worst_group_pct, "+.0f", "%"),
        "Gain from cloning": numbers(data.clone_gain, "+.0%"),
    }
    return columns(cells)


def worlds_side_effects(published: Published) -> str:
    data = published[_WORLDS].query("method in ['no_intervention', 'marginal', 'robust_pay']")
    cells = {
        "Method": _named(data.method),
        "Users worse off": numbers(data.median_users_worse_off, ".0%"),
        "Worst group's gain": numbers(data.median_worst_group_pct, "+.0f", "%"),
        "Creators who lose half their pay": numbers(data.median_creators_halved, ".0%"),
        "Gain from cloning": numbers(data.median_clone_gain, "+.0%"),
        "Gain from a jump": numbers(data.median_best_response_gap, "+.0%"),
    }
    return columns(cells)


def range_over_worlds(method: str, published: Published) -> str:
    found = published["worlds/held_out_by_world"].set_index("method").loc[method].gain_pct
    low, middle, high = (number(found.quantile(share), "+.1f", "%") for share in (0, 0.5, 1))
    return f"{low} to {high}, median {middle}"


def field_games(published: Published) -> str:
    name = "experiments/field_games"
    data = published[name].rename(columns={"low": "mean_low", "high": "mean_high"})
    cells = {
        "Game": data.game.map(code),
        "Measure": data.measure,
        "Value": intervals(data, "mean", ".3f", ""),
    }
    return columns(cells) + published.source(name)


_PLAIN = ("table5", "ablations", "robustness")
_VARIANTS_OF_LEARNERS = ("groupwise_ablations", "rescue", "sweep_objective", "learned_segments")

WRITERS: dict[str, Callable[[Published], str]] = {
    **{name: partial(gains, name) for name in _PLAIN},
    **{name: partial(variants, name) for name in _VARIANTS_OF_LEARNERS},
    "papers_claims": partial(claims, "Paper"),
    "slides_claims": partial(claims, "Slides"),
    "robust_pay_range": partial(range_over_worlds, "robust_pay"),
    "marginal_range": partial(range_over_worlds, "marginal"),
    **{
        writer.__name__: writer
        for writer in (
            *(table5_beside_paper, checkpoints, unpaired, simplifications, mechanisms, equity),
            *(extensions, market_sweeps, payoff_noise, field_games),
            *(groupwise, groupwise_headline, segments, sparse_readings),
            *(worlds_overall, robust_pay_by_world, worlds_side_effects),
        )
    },
}
