import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from cext3.errors import InputError
from cext3.promotion import (
    STRATEGIES,
    Auction,
    Bidder,
    BlackBox,
    Labelled,
    Network,
    Strategy,
    replay_campaign,
)
from tests.promotion.worlds import world

ZEROTH_ORDER = Strategy(information="coverage", gradient="zeroth_order")
EVERY_KIND = {
    **STRATEGIES,
    "uncalibrated": Strategy(calibrate=False),
    "zeroth_order": ZEROTH_ORDER,
    "printed": Strategy(pacer="printed", eta=1, initial_shadow_price=1, period=20),
    "fixed": Strategy(rule="linear", multiplier=0.9),
}


@pytest.mark.parametrize("payment", ["first_price", "second_price"])
@pytest.mark.parametrize("name", EVERY_KIND)
def test_a_resumed_bidder_continues_bid_for_bid(name, payment, tmp_path):
    setting, path = world((4, 6)), tmp_path / "bidder.npz"
    bidder = setting.bidder(EVERY_KIND[name], auction=Auction(payment=payment))
    setting.play(bidder, range(70))
    bidder.refresh_validation(*setting.training)
    setting.play(bidder, range(70, 143))
    waiting = bidder.bid(setting.stream.features[0])
    bidder.save(path)
    resumed = Bidder.load(path)
    assert resumed.open_bids == [waiting]
    for each in (bidder, resumed):
        each.settle(waiting.id, waiting.amount > 0, price=waiting.amount)
    assert setting.play(resumed, range(143, 300)) == setting.play(bidder, range(143, 300))
    assert resumed.spent == bidder.spent > 0


@pytest.mark.parametrize("strategy", ["value_only", "printed"])
def test_settling_by_id_or_by_bid_leaves_the_same_bidder(strategy):
    """A loss that is reported by its bid, with no other open, takes a shorter way."""
    rng, states = np.random.default_rng(0), []
    pctrs, rivals, delays = rng.uniform(0, 0.5, 600), rng.uniform(0, 0.1, 600), rng.random(600)
    for by_id in (False, True):
        bidder, waiting = Bidder(budget=30, auctions=600, strategy=EVERY_KIND[strategy]), []
        for pctr, rival, delay in zip(
            (pctrs * (delays > 0.05)).tolist(), rivals, delays, strict=True
        ):
            waiting.append((bid := bidder.bid_on_pctr(pctr), bool(bid.amount * pctr > rival)))
            states.append((bid, bidder.available, bidder._open.window, bidder._open.at_stake))
            while waiting and delay < 0.8:
                bid, won = waiting.pop()
                bidder.settle(bid.id if by_id else bid, won)
        assert bidder.spent > 10
    assert states[:600] == states[600:]


def test_a_black_box_bids_like_the_network_inside_it_and_resumes(tmp_path):
    setting, path = world((4, 6)), tmp_path / "bidder.npz"
    box = BlackBox(lambda theta, x: setting.model.at(theta)(x), setting.model.parameters, 4)
    boxed = setting._replace(model=box)
    for refused in ("expected_fisher", "coverage"):
        with pytest.raises(InputError, match="zeroth_order"):
            boxed.bidder(refused)
    bidder = boxed.bidder(ZEROTH_ORDER)
    amounts = setting.play(bidder, range(30))
    bidder.save(path)
    with pytest.raises(InputError, match="black_box"):
        Bidder.load(path)
    amounts += setting.play(Bidder.load(path, box), range(30, 60))
    assert amounts == pytest.approx(setting.play(setting.bidder(ZEROTH_ORDER), range(60)))


def test_unreadable_snapshots_are_named(tmp_path):
    path = tmp_path / "bidder.npz"
    with pytest.raises(InputError, match="cannot read"):
        Bidder.load(path)
    bidder = world().bidder()
    with pytest.raises(InputError, match="cannot save"):
        bidder.save(tmp_path / "missing" / "bidder.npz")
    bidder.save(path)
    whole = path.read_bytes()
    assert [file.name for file in tmp_path.iterdir()] == ["bidder.npz"]
    for damaged in (
        b"",
        whole[:-50],
        whole[:600] + b"\xff" * 8 + whole[608:],
        json.dumps({}).encode(),
    ):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            Bidder.load(path)
    np.savez(path, version=99)
    with pytest.raises(InputError, match="format version 99"):
        Bidder.load(path)


MISTAKES = {
    r"features\[1\] is nan": lambda b, bid: b.bid([0, np.nan, 0, 0]),
    r"features\[1, 0\] is inf": lambda b, bid: b.bid_batch([[0] * 4, [np.inf] * 4]),
    "3 columns": lambda b, bid: b.bid([0, 0, 0]),
    "numeric": lambda b, bid: b.bid(["a", "b", "c", "d"]),
    "validation set is empty": lambda b, bid: b.refresh_validation(np.empty((0, 4)), []),
    r"validation features\[0, 0\]": lambda b, bid: b.refresh_validation([[np.nan] * 4], [1]),
    "a label is 0 or 1": lambda b, bid: b.settle(bid, True, label=np.nan),
    "neither a label": lambda b, bid: b.settle(bid, False, label=1),
    "price is": lambda b, bid: b.settle(bid, True, price=2 * bid.amount),
    "True or False": lambda b, bid: b.settle(bid, "no"),
    "not open": lambda b, bid: b.settle(0, False),
    "pctr is 1.5": lambda b, bid: b.bid_on_value(1.0, 1.5),
    "value is nan": lambda b, bid: b.bid_on_value(np.nan),
}


@pytest.mark.parametrize("name", ["expected_fisher", "coverage"])
def test_mistakes_get_clear_errors_and_change_nothing(name):
    setting = world()
    troubled, calm = setting.bidder(name), setting.bidder(name)
    for bidder in (calm, troubled):
        setting.play(bidder, range(40))
        bid = bidder.bid(setting.stream.features[40])
    for message, mistake in MISTAKES.items():
        with pytest.raises(InputError, match=message):
            mistake(troubled, bid)
    assert troubled.open_bids == calm.open_bids
    assert setting.play(troubled, range(41, 120)) == setting.play(calm, range(41, 120))


def test_unusable_campaigns_are_refused():
    setting = world()
    for message, terms in {
        "validation set is empty": {"validation": ([], [])},
        "needs a validation set": {"validation": None},
        "budget is -1": {"budget": -1},
        "budget is inf": {"budget": np.inf},
        "auctions is 0": {"auctions": 0},
        "unknown bidder 'best'": {"strategy": "best"},
    }.items():
        with pytest.raises(InputError, match=message):
            setting.bidder(**terms)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", EVERY_KIND)
def test_a_zero_budget_bids_nothing_and_certain_pctrs_are_priced(name):
    setting = world()._replace(model=Network.logistic([1, 0, 0, 0]))
    assert setting.play(setting.bidder(EVERY_KIND[name], budget=0), range(30)) == [0] * 30
    bidder = setting.bidder(EVERY_KIND[name])
    never, always = bidder.bid_batch([[-1e3, 0, 0, 0], [1e3, 0, 0, 0]])
    assert (never.pctr, never.amount, always.pctr) == (0, 0, 1)
    assert np.isfinite([never.value, always.value, always.amount]).all()
    if name == "uncalibrated":  # a certain outcome teaches nothing, which leaves beta clicks
        assert (never.value, always.value) == (0, 0.3)
    with pytest.raises(InputError, match="cannot have won"):
        bidder.settle(never, True)
    bidder.settle(always, always.amount > 0, label=0 if always.amount else None)
    assert max(setting.play(bidder, range(30))) > 0


@pytest.mark.parametrize("name", [Strategy(calibrate=False), "coverage"])
def test_refreshing_equals_having_started_with_the_new_validation_set(name):
    setting = world()
    refreshed, fresh = setting.bidder(name), setting.bidder(name, validation=setting.training)
    probe = setting.stream.features[100:120]
    for bidder in (refreshed, fresh):
        for features, label in zip(*setting.stream.take(slice(5)), strict=True):
            bidder.settle(bidder.bid(features), True, price=0.01, label=label)

    def values(bidder):
        return [bid.value for bid in bidder.bid_batch(probe)]

    assert values(refreshed) != pytest.approx(values(fresh))
    refreshed.refresh_validation(*setting.training)
    assert values(refreshed) == values(fresh)
    assert sum(values(fresh)) < sum(values(setting.bidder(name, validation=setting.training)))


def test_baselines_bid_their_formulas_up_to_max_bid():
    setting = world()
    features = setting.stream.features[0]
    assert setting.bidder(Strategy(rule="uniform", multiplier=20)).bid(features).amount == 20
    bid = setting.bidder(Strategy(rule="linear", multiplier=45)).bid(features)
    assert bid.amount == pytest.approx(45 * bid.pctr)
    assert max(setting.play(setting.bidder(Strategy(max_bid=0.1)), range(50))) == 0.1


def test_threads_share_one_budget():
    bidder = Bidder(budget=10, auctions=50)

    def win(_):
        bid = bidder.bid_on_value(1.0)
        bidder.settle(bid, bid.amount > 0)
        return bid

    with ThreadPoolExecutor(8) as pool:
        bids = list(pool.map(win, range(400)))
    assert len({bid.id for bid in bids}) == 400
    assert 9.9 < sum(bid.amount for bid in bids) <= 10


def replay(setting, bidders, **options):
    model, training, validation, stream, rivals = setting
    return replay_campaign(
        bidders,
        model,
        stream,
        rivals,
        budget=60,
        validation=validation,
        training=training.features,
        **options,
    )


@pytest.mark.parametrize("payment", ["first_price", "second_price"])
@pytest.mark.parametrize("name", EVERY_KIND)
def test_a_replay_in_blocks_bids_as_one_bid_after_another_would(name, payment):
    setting, bidders = world((4, 6)), {name: EVERY_KIND[name]}
    blocks, singly = (
        replay(setting, bidders, auction=Auction(payment=payment), compete=compete)[name]
        for compete in (False, True)
    )
    assert blocks.won.tolist() == singly.won.tolist() and blocks.won.sum() > 10
    assert blocks.bids == pytest.approx(singly.bids, rel=1e-6)


def test_labels_of_lost_auctions_never_reach_a_bidder():
    setting = world()
    first = replay(setting, ["coverage"])["coverage"]
    features, labels = setting.stream

    def bids_after_flipping(rows):
        flipped = setting._replace(stream=Labelled(features, np.where(rows, 1 - labels, labels)))
        return replay(flipped, ["coverage"])["coverage"].bids.tolist()

    assert bids_after_flipping(~first.won) == first.bids.tolist()
    assert bids_after_flipping(first.won) != first.bids.tolist()


def test_named_bidders_spend_alike_and_competitors_never_share_a_win():
    setting = world(auctions=600)
    for result in replay(setting, STRATEGIES).values():
        assert 0.98 * 60 <= result.spend <= 60
        assert result.paid.sum() == pytest.approx(result.spend)
        assert result.clicks == setting.stream.labels[result.won].sum()
    results = replay(setting, ["entropy", "uniform"], compete=True).values()
    assert np.sum([result.won for result in results], axis=0).max() == 1


def test_training_data_makes_further_impressions_less_informative():
    setting = world()
    strategy, features = Strategy(beta=0, normalise=False), setting.stream.features[0]
    informed, naive = setting.bidder(strategy), setting.bidder(strategy, training=None)
    assert 0 < informed.bid(features).value < naive.bid(features).value


def test_supplied_pctrs_bid_like_the_model_that_made_them():
    setting, names = world(), ["value_only", "uniform", "pctr_linear"]
    stream = setting.model.predict(setting.stream.features), setting.stream.labels
    supplied = replay_campaign(names, None, stream, setting.rivals, budget=60)
    for name, result in replay(setting, names).items():
        assert supplied[name].bids == pytest.approx(result.bids)
        assert supplied[name].clicks == result.clicks > 0
    with pytest.raises(InputError, match="'coverage' values information"):
        replay_campaign(["coverage"], None, stream, setting.rivals, budget=60)
    with pytest.raises(InputError, match=r"pCTRs\[1\] is 2"):
        replay_campaign(names, None, ([0.5, 2], [0, 1]), [1, 1], budget=60)
