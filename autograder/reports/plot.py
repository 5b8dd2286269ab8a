"""A student's curve beside the expected one, as inline SVG."""

import math

from markupsafe import Markup

from autograder.result import Series

WIDTH, HEIGHT = 320, 170
LEFT, RIGHT, TOP, BOTTOM = 58, 310, 10, 148
MAX_POINTS = 120


def plot(series: Series) -> Markup:
    """Both curves on one pair of axes."""
    length = max(len(series.actual), len(series.expected))
    step = length // MAX_POINTS + 1
    curves = {
        name: [v if v is not None and abs(v) < 1e300 else None for v in values[::step]]
        for name, values in (("expected", series.expected), ("actual", series.actual))
    }
    known = [value for curve in curves.values() for value in curve if value is not None]
    if not known:
        return Markup()
    low, high = min(known), max(known)
    # One huge value would otherwise press both curves flat against the axis.
    logarithmic = low > 0 and high > 50 * sorted(known)[len(known) // 2]
    scale = math.log if logarithmic else float
    floor, span = scale(low), scale(high) - scale(low)
    across = (RIGHT - LEFT) * step / max(length - 1, 1)

    paths = []
    for name, curve in curves.items():
        moves, joined = [], False
        for index, value in enumerate(curve):
            if value is not None:
                height = (scale(value) - floor) / span if span else 0.5
                point = f"{LEFT + index * across:.0f} {BOTTOM - height * (BOTTOM - TOP):.1f}"
                moves.append(f"L{point}" if joined else f"M{point}h0")  # h0 draws a lone point
            joined = value is not None
        paths.append(f'<path class="{name}" d="{"".join(moves)}"/>')

    if not logarithmic and abs(low) < 1e-9 * span:
        low = 0  # rounding noise
    labels = [(LEFT - 6, TOP + 5, f"{high:.3g}"), (LEFT - 6, BOTTOM + 2, f"{low:.3g}")]
    labels += [(LEFT + 4, HEIGHT - 4, "0"), (RIGHT + 4, HEIGHT - 4, str(length - 1))]
    labels.append((WIDTH * 2 // 3, HEIGHT - 4, "index (log y)" if logarithmic else "index"))
    return Markup(
        f'<svg class="plot" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" '
        'aria-label="Your values beside the expected ones">'
        f'<path class="axis" d="M{LEFT} {TOP - 4}V{BOTTOM + 4}H{RIGHT}"/>{"".join(paths)}'
        + "".join(f'<text x="{x}" y="{y}">{text}</text>' for x, y, text in labels)
        + "</svg>"
    )
