"""Learning curves as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from ...models.photos.witness.experiments import CURVE_PHOTOS, CurvePoint


def plot_curves(curves: Mapping[str, Sequence[CurvePoint]], file: Path) -> None:
    """The band is one standard deviation over the folds. The file's ending decides its format."""
    figure = Figure(figsize=(6.4, 3.6), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Training photos", ylabel="Error")
    for number, (name, points) in enumerate(curves.items()):
        colour, photos = f"C{number}", [point.photos for point in points]
        axes.plot(photos, [p.test_error for p in points], "o-", color=colour, label=f"{name}, test")
        axes.plot(photos, [p.training_error for p in points], "--", color=colour, label=f"{name}, training")
        low, high = ([p.test_error + side * p.test_error_deviation for p in points] for side in (-1, 1))
        axes.fill_between(photos, low, high, color=colour, alpha=0.15, linewidth=0)
        ticks = [size for size in photos if size in CURVE_PHOTOS]
        axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.set_ylim(-0.005, max(axes.get_ylim()[1], 0.1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(file, dpi=110)
