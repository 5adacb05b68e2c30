"""Printed sums that are true as printed, with as few digits as that takes."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Context, Decimal
from functools import partial

DIGITS = 4  # of any number, unless a sum needs more
FLOAT_DIGITS = 16
MOST_DIGITS = 20  # enough for the difference between neighbouring floats
EXACT = Context(prec=80, traps=[])
Line = list[str]  # in pieces, between which it may be broken


def number(value: float, digits: int = DIGITS) -> str:
    text = f"{value:,.0f}" if 10**digits <= abs(value) < 1e6 else f"{value + 0.0:.{digits}g}"
    return text.replace("-", "−").replace("inf", "∞")


@dataclass(frozen=True)
class Printed:
    """Part of a sum, and what a reader would get by working out that text."""

    pieces: Line
    value: Decimal

    @classmethod
    def of(cls, value: float, digits: int) -> "Printed":
        text = number(value, digits)
        return cls([text], Decimal(text.replace("−", "-").replace("∞", "inf").replace(",", "")))

    @property
    def text(self) -> str:
        return " ".join(self.pieces)

    def within(self, brackets: str) -> "Printed":
        return Printed([f"{brackets[0]}{self.text}{brackets[1]}"], self.value)

    def _operand(self, tight: bool = False) -> str:
        """A power of ten is typeset as a product, so it needs brackets beside a `tight` sign."""
        bare = not self.text.startswith("−") and not (tight and "e" in self.text)
        return self.text if bare else f"({self.text})"

    def __add__(self, other: "Printed") -> "Printed":
        return Printed([*self.pieces, f"+ {other._operand()}"], EXACT.add(self.value, other.value))

    def __sub__(self, other: "Printed") -> "Printed":
        difference = EXACT.subtract(self.value, other.value)
        return Printed([*self.pieces, f"− {other._operand()}"], difference)

    def __mul__(self, other: "Printed") -> "Printed":
        product = EXACT.multiply(self.value, other.value)
        return Printed([*self.pieces, f"× {other._operand()}"], product)

    def __truediv__(self, other: "Printed") -> "Printed":
        quotient = EXACT.divide(self.value, other.value)
        return Printed([f"{self.text} / {other._operand(tight=True)}"], quotient)

    def __pow__(self, power: int) -> "Printed":
        if power == 1:
            return self
        return Printed([f"{self._operand(tight=True)}^{power}"], EXACT.power(self.value, power))


Rounding = Callable[[float], Printed]


def roundings() -> Iterator[tuple[int, Rounding]]:
    """Ways to print the terms of a sum, shortest first."""
    for digits in range(DIGITS, MOST_DIGITS + 1):
        yield digits, partial(Printed.of, digits=digits)


def result_digits(term_digits: int) -> Iterable[int]:
    """Where terms nearly cancel, a shorter result keeps them from growing longer still."""
    if term_digits <= DIGITS + 1:
        return (DIGITS,)
    return range(DIGITS, 1 if term_digits < FLOAT_DIGITS else 0, -1)


def results(worked: Printed, value: float, lengths: Iterable[int]) -> Iterator[Printed]:
    """The value at each of these lengths at which the printed sum rounds to it too."""
    if not (worked.value.is_finite() and math.isfinite(value)):
        return
    for digits in lengths:
        result = Printed.of(value, digits)
        # The zeros that are left off the end of 0.5 count too.
        exponent = int(result.value.as_tuple().exponent)
        last_place = min(exponent, result.value.adjusted() + 1 - digits)
        slack = Decimal(5).scaleb(last_place - 1) if result.value else 0
        if abs(worked.value - result.value) <= slack:
            yield result


def equation(start: str, terms: Callable[[Rounding], Printed], value: float) -> Line:
    """`terms` writes the sum, given a way to print each number.

    A value that is no more than the processor's rounding error follows from no digits, and gets ≈.
    """
    for digits, rounding in roundings():
        worked = terms(rounding)
        for result in results(worked, value, result_digits(digits)):
            return [start, *worked.pieces, f"= {result.text}"]
    return [start, *terms(partial(Printed.of, digits=DIGITS)).pieces, f"≈ {number(value)}"]
