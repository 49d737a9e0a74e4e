"""Confusion matrices, ROC curves and learning curves, as SVG files for `dvc plots show`."""

import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from crisisflow.report.summary import Result

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # Text stays text, in any script that the browser can show.
    "svg.hashsalt": "crisisflow",  # The same scores give the same bytes.
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
}
_MOST_CLASSES_SHOWN = 40


def draw_run(result: Result, name: str, folder: Path) -> None:
    for number, target in enumerate(result["targets"], 1):
        suffix = f"-{number}" if len(result["targets"]) > 1 else ""
        _confusion(result, target, folder / f"confusion-{name}{suffix}.svg")
    if result["history"]:
        _learning_curve(result, folder / f"learning-{name}.svg")


def draw_fold(results: Sequence[Result], name: str, folder: Path) -> None:
    for index, target in enumerate(results[0]["targets"]):
        if not target["roc"]:
            continue
        suffix = f"-{index + 1}" if len(results[0]["targets"]) > 1 else ""
        title = f"ROC on the test posts: {target['name']}, {target['roc']['of']}"
        with _plot(folder / f"roc-{name}{suffix}.svg", title, results[0], (5.5, 5.2)) as axes:
            axes.plot([0, 1], [0, 1], ":", color="grey")
            for result in results:
                scores = result["targets"][index]
                rates = scores["roc"]["true_positive_rates"]
                label = f"{result['run']} ({scores['summary']['macro_roc_auc']:.3f})"
                axes.plot([0, *np.linspace(0, 1, len(rates))], [0, *rates], label=label)
            axes.set(xlabel="false-positive rate", ylabel="true-positive rate")
            axes.legend(loc="lower right", title="run (area)")


def _confusion(result: Result, target: Result, path: Path) -> None:
    support = [rates["support"] for rates in target["classes"].values()]
    shown = np.sort(np.argsort(support, kind="stable")[::-1][:_MOST_CLASSES_SHOWN])
    rows = [textwrap.shorten(target["labels"][i].replace("_", " "), 45) or "…" for i in shown]
    counts = np.array(target["confusion"])[shown]
    if target["kind"] == "multi-label":
        columns = ["true negative", "false positive", "false negative", "true positive"]
        shares = (counts / np.maximum(counts.sum(2, keepdims=True), 1)).reshape(-1, 4)
        counts, titles = counts.reshape(-1, 4), {"ylabel": "label"}
    else:
        columns, titles = rows, {"xlabel": "predicted", "ylabel": "actual"}
        shares = (counts / np.maximum(counts.sum(1, keepdims=True), 1))[:, shown]
        counts = counts[:, shown]

    title = f"{result['run']}\n{target['name']} on the test posts"
    if len(shown) < len(support):
        title += f", the {len(shown)} commonest classes"
    margin = 0.07 * max(map(len, rows))
    size = (3.6 + margin + 0.4 * len(columns), 2.9 + margin / 2 + 0.3 * len(rows))
    with _plot(path, title, result, size) as axes:
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(np.arange(len(columns)) + 0.5, columns, rotation=30, ha="right")
        axes.set_yticks(np.arange(len(rows)) + 0.5, rows)
        axes.set(**titles)
        axes.invert_yaxis()
        for (row, column), count in np.ndenumerate(counts):
            colour = "white" if shares[row, column] > 0.6 else "black"
            axes.text(column + 0.5, row + 0.5, f"{count}", ha="center", va="center", color=colour)


def _learning_curve(result: Result, path: Path) -> None:
    history = result["history"]
    with _plot(path, f"{result['run']}\nlearning curve", result, (5.5, 4)) as axes:
        for name in history[0]:
            values = [scores[name] for scores in history]
            axes.plot(range(1, len(values) + 1), values, ".-", label=name.replace("_", " "))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.set(xlabel="epoch")
        axes.legend()


@contextmanager
def _plot(path: Path, title: str, result: Result, size: tuple[float, float]) -> Iterator[Any]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The browser has its own fonts.
        figure = Figure(size, layout="constrained")
        figure.suptitle(title)
        about = textwrap.fill(result["split"]["ingest"]["about"], int(size[0] * 16))
        figure.supxlabel(about, fontsize=7, color="dimgrey")
        yield figure.subplots()
        path.parent.mkdir(exist_ok=True)
        figure.savefig(path, metadata={"Date": None})
