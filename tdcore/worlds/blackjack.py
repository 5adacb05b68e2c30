"""Blackjack by the book's rules, with its chances worked out exactly."""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdcore.settings import Choice
from tdcore.worlds.base import Problem, TabularWorld, World
from tdcore.worlds.scenes import Axes, Axis
from tdcore.worlds.table import Table

STICK, HIT = range(2)
ACE = 1
DECK = {card: (4 if card == 10 else 1) / 13 for card in range(ACE, 11)}  # which never runs out
CARD_NAMES = ("A", *map(str, range(2, 11)))
SUMS = range(12, 22)  # below these a card cannot hurt, so it is always taken
DEALER_STICKS = 17
# States 0 … 199 are the book's. Then come a natural against each card, and the endings.
NATURALS = 200
LOST, DRAWN, WON = range(210, 213)


class Hand(NamedTuple):
    total: int = 0
    usable_ace: bool = False

    def plus(self, card: int) -> "Hand":
        low = self.total - 10 * self.usable_ace + card
        usable = (self.usable_ace or card == ACE) and low <= 11
        return Hand(low + 10 * usable, usable)


@functools.cache
def _drawn_to(hand: Hand, least: int) -> dict[Hand, float]:
    """The chance of each hand that comes of taking cards until the sum is at least `least`."""
    if hand.total >= least:
        return {hand: 1.0}
    chances: dict[Hand, float] = {}
    for card, chance in DECK.items():
        for final, onward in _drawn_to(hand.plus(card), least).items():
            chances[final] = chances.get(final, 0) + chance * onward
    return chances


def _state(hand: Hand, showing: int) -> int:
    return 100 * hand.usable_ace + 10 * (hand.total - SUMS[0]) + showing - ACE


def _hitting(hand: Hand, showing: int) -> Iterator[tuple[int, float]]:
    for card, chance in DECK.items():
        after = hand.plus(card)
        yield (LOST if after.total > 21 else _state(after, showing)), chance


def _sticking(hand: Hand, showing: int) -> Iterator[tuple[int, float]]:
    for dealer, chance in _drawn_to(Hand().plus(showing), DEALER_STICKS).items():
        yield (WON if dealer.total > 21 else DRAWN + np.sign(hand.total - dealer.total)), chance


def _outcomes() -> Iterator[tuple[int, int, int, float]]:
    """State, action, next state and chance. The same outcome may come more than once."""
    for showing in DECK:
        for hand in itertools.starmap(Hand, itertools.product(SUMS, (False, True))):
            for action, results in (STICK, _sticking), (HIT, _hitting):
                yield from (
                    (_state(hand, showing), action, *each) for each in results(hand, showing)
                )
        for hidden, chance in DECK.items():
            also_natural = Hand().plus(showing).plus(hidden).total == 21
            yield NATURALS + showing - ACE, STICK, DRAWN if also_natural else WON, chance


def _deal() -> NDArray[np.float64]:
    start = np.zeros(WON + 1)
    for showing, first, second in itertools.product(DECK, repeat=3):
        chance, dealt = DECK[showing] * DECK[first] * DECK[second], Hand().plus(first).plus(second)
        for hand, onward in _drawn_to(dealt, SUMS[0]).items():
            state = NATURALS + showing - ACE if dealt.total == 21 else _state(hand, showing)
            start[state] += chance * onward
    return start


def _scene() -> Axes:
    state = np.arange(WON + 1)
    drawn = state < NATURALS
    return Axes(
        np.where(drawn[:, None], np.column_stack([state % 10, state // 10 % 10]), -1),
        (Axis("Dealer showing", CARD_NAMES), Axis("Player's sum", tuple(map(str, SUMS)))),
        facet=np.where(drawn & (state < 100), 1, 0),
        facets=("Usable ace", "No usable ace"),
    )


class Blackjack(Problem):
    """Example 5.1. Action 0 sticks and 1 hits."""

    title = "Blackjack"
    chapter = 5
    usual_gamma = 1.0

    start = Choice(
        "deal",
        options={"deal": "From a fresh deal", "example": "From Example 5.4's state"},
        label="Episodes start",
        doc="In Example 5.4 the player has 13 with a usable ace, and the dealer shows a 2.",
    )

    @staticmethod
    def state_of(total: int, showing: int, usable_ace: bool) -> int:
        """The number of the state with this sum and dealer's card, where an ace is 1."""
        if total not in SUMS or showing not in DECK:
            raise ValueError(
                f"the sum must be 12 to 21 and the card 1 to 10, not {total} and {showing}"
            )
        return _state(Hand(total, bool(usable_ace)), showing)

    @property
    def example_policy(self) -> NDArray[np.int64]:
        """Stick on 20 or 21."""
        state = np.arange(WON + 1)
        return np.where((state < NATURALS) & (SUMS[0] + state // 10 % 10 < 20), HIT, STICK)

    def build(self) -> World:
        chances: dict[tuple[int, int, int], float] = {}
        for state, action, following, chance in _outcomes():
            chances[state, action, following] = chances.get((state, action, following), 0) + chance
        states, actions, reached = np.array(list(chances)).T
        example = 1.0 * (np.arange(WON + 1) == self.state_of(13, 2, usable_ace=True))
        table = Table.listed(
            (WON + 1, 2),
            states,
            actions,
            np.array(list(chances.values())),
            reached,
            reward=np.where(reached >= LOST, reached - DRAWN, 0.0),
            terminated=reached >= LOST,
            start=_deal() if self.start == "deal" else example,
        )
        hands = [*(f"{kind} {total}" for kind in ("hard", "soft") for total in SUMS), "natural"]
        names = [f"{hand} against {card}" for hand in hands for card in CARD_NAMES]
        return TabularWorld(
            table,
            goals=[WON],
            state_names=[*names, "lost", "drawn", "won"],
            action_names=["stick", "hit"],
            scene=_scene(),
        )

    def rules(self) -> str:
        return (
            "A win pays 1 and a loss −1. A soft hand has a usable ace. The player hits below "
            "12, and the dealer below 17. A natural, 21 in two cards, wins unless the dealer "
            "has one too; it is a state of its own, left out of the pictures."
        )
