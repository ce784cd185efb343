"""The few functions that Spark's SQL cannot say exactly. Each is local to register, so that the executors need no module."""

from pyspark.sql import SparkSession


def register(spark: SparkSession, sql: str) -> None:
    """Registers those that some SQL calls."""

    def partita_divide(dividend: str | None, divisor: str | None, scale: int, part: str) -> str | None:
        """Returns the rounded quotient, the whole one or its rest, at a scale that holds it."""
        from fractions import Fraction

        if dividend is None or divisor is None or Fraction(divisor) == 0:
            return None
        a, b = Fraction(dividend), Fraction(divisor)
        exact = {"rounded": a / b, "whole": Fraction(int(a / b)), "rest": a - int(a / b) * b}[part]
        whole, places = divmod(int(abs(exact) * 10**scale + Fraction(1, 2)), 10**scale)
        return ("-" if exact < 0 else "") + str(whole) + (f".{places:0{scale}}" if scale else "")

    def partita_float_text(x: float | None, bits: int) -> str | None:
        """Returns the fewest digits that read back, and of those the nearest."""
        from ctypes import c_float
        from decimal import ROUND_HALF_EVEN, ROUND_HALF_UP, ROUND_UP, Context
        from math import frexp

        if x is None:
            return None
        roundings = (ROUND_HALF_UP, ROUND_UP) if abs(frexp(x)[0]) == 0.5 else (ROUND_HALF_EVEN,)  # at a power of two, there is more room above
        for digits in range(1, 10 if bits == 32 else 0):
            for rounding in roundings:
                shorter = float(Context(digits, rounding).create_decimal_from_float(x))
                if c_float(shorter).value == x:
                    return repr(shorter)
        return repr(x)

    def partita_round_float(x: float | None, places: int, mode: str) -> str | None:
        """Rounds the digits that a float is written with."""
        import decimal
        import math

        if x is None or not math.isfinite(x):
            return None
        modes = {"round_inf": decimal.ROUND_HALF_UP, "half_even": decimal.ROUND_HALF_EVEN, "trunc_zero": decimal.ROUND_DOWN, "floor": decimal.ROUND_FLOOR, "ceil": decimal.ROUND_CEILING}
        rounded = decimal.Context(400, modes[mode]).quantize(decimal.Decimal(repr(x)), decimal.Decimal(f"1e-{places}"))
        return format(rounded if rounded else rounded.copy_abs(), "f")

    def partita_draw(seed: str, n: int, limit: str) -> object:
        """Returns a number below a limit, from the nth output of SplitMix64."""
        from decimal import Decimal

        word = (1 << 64) - 1
        z = (int(seed) + n * 0x9E3779B97F4A7C15) & word
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & word
        z = (z ^ z >> 27) * 0x94D049BB133111EB & word
        return Decimal((z ^ z >> 31) * int(limit) >> 64)

    for function, result in ((partita_divide, "string"), (partita_float_text, "string"), (partita_round_float, "string"), (partita_draw, "decimal(20,0)")):
        if function.__name__ in sql:
            spark.udf.register(function.__name__, function, result)
