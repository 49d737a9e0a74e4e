"""Arguments and options. The work is done elsewhere."""

from collections.abc import Iterable
from inspect import getdoc
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer, echo

from crisisflow.console import say
from crisisflow.errors import InputError, require

app = Typer(
    help="Train, compare and ship classifiers for disaster-related posts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

File = Annotated[Path, Argument(help="A CSV, TSV, JSON Lines, Parquet or Excel file.")]
TextColumn = Annotated[str, Option(help="The column that holds the posts.")]
LabelColumns = Annotated[
    list[str] | None, Option(help="Repeat it for several targets.", show_default="label")
]
LabelSeparator = Annotated[
    str | None, Option(help="Between the labels in a cell, where a post can have several.")
]
AsJson = Annotated[bool, Option("--json", help="Print every number, as JSON.")]
NewFolder = Annotated[Path, Option(help="The folder to write.")]


@app.command()
def models() -> None:
    """List the models."""
    from crisisflow.models.registry import model_names, model_type

    for name in model_names():
        echo(f"{name:22}{(getdoc(model_type(name)) or ' ').splitlines()[0]}")


@app.command()
def train(
    file: File,
    model: Annotated[str, Option(help="A name from `crisisflow models`.")],
    out: NewFolder,
    text_column: TextColumn = "text",
    label_column: LabelColumns = None,
    label_separator: LabelSeparator = None,
    positive: Annotated[
        str | None, Option(help="The label that is looked for, of the first target.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32 - 1)] = 42,
    set_: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting of the model.")
    ] = None,
) -> None:
    """Train a model on a labelled file, holding out 10% for validation, and save it."""
    from crisisflow.data.source import DataSettings
    from crisisflow.models.registry import new_model
    from crisisflow.stages.train_file import train_file

    untrained = new_model(model, _nested(set_ or []))
    targets = _targets(label_column, label_separator, positive)
    data = DataSettings.parse(
        {"source": str(file), "columns": {"text": text_column}, "targets": targets}
    )
    train_file(data, untrained, seed, out)


def _targets(
    columns: list[str] | None, separator: str | None, positive: str | None = None
) -> list[dict[str, Any]]:
    names = dict.fromkeys(columns or ["label"])
    first, *rest = ({"name": name, "separator": separator} for name in names)
    return [first | {"positive": positive}, *rest]


def _nested(assignments: list[str]) -> dict[str, Any]:
    from crisisflow.settings import parse_yaml

    settings: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        *parents, last = key.strip().split(".")
        level = settings
        for parent in parents:
            level = level.setdefault(parent, {})
            if not isinstance(level, dict):
                raise InputError(f"--set gives {parent} both a value and settings. Drop one.")
        if not equals:
            raise InputError(f"Expected --set KEY=VALUE, found {assignment!r}.")
        level[last] = parse_yaml(value)
    return settings


@app.command()
def predict(
    file: File,
    model: Annotated[Path, Option(help="A saved model's folder.")],
    out: Annotated[Path, Option(help="A .csv, .tsv, .jsonl, .parquet or .xlsx file to write.")],
    text_column: TextColumn = "text",
) -> None:
    """Write every row of a file with its predicted label and probabilities."""
    from crisisflow.stages.predict_file import predict_file

    predict_file(file, model, text_column, out)


@app.command()
def audit(
    file: File,
    test: Annotated[Path | None, Option(help="A test file, to check against FILE.")] = None,
    text_column: TextColumn = "text",
    label_column: LabelColumns = None,
    label_separator: LabelSeparator = None,
    id_column: Annotated[str | None, Option(help="For --out.", show_default="id")] = None,
    similarity: Annotated[
        float, Option(min=0.4, max=1, help="The share of their words that twins have in common.")
    ] = 0.6,
    out: Annotated[Path | None, Option(help="A file for each row's group and finding.")] = None,
    as_json: AsJson = False,
) -> None:
    """Find duplicates, conflicting labels, leaks into a test file and give-away words."""
    from crisisflow.report.audit_notes import audit_notes
    from crisisflow.report.scope import Scope
    from crisisflow.stages.audit_file import AuditSettings, audit_files

    settings = {
        "text_column": text_column,
        "id_column": id_column,
        "targets": _targets(label_column, label_separator),
        "labels_optional": not label_column,
        "similarity": similarity,
    }
    facts = audit_files([file, test] if test else [file], AuditSettings.parse(settings), out)
    _print(facts, audit_notes(facts, Scope()), as_json)


@app.command()
def compare(
    gold: Annotated[Path, Argument(help="The true labels: `id`, `label`, and `text` or `group`.")],
    predictions: Annotated[
        list[Path], Argument(help="For each system: `id`, `predicted`, and any `p_<label>`.")
    ],
    metric: Annotated[str, Option(help="What tells two systems apart.")] = "macro_f1",
    id_column: str = "id",
    label_column: str = "label",
    predicted_column: str = "predicted",
    text_column: Annotated[
        str | None, Option(help="Of GOLD, to find duplicates.", show_default="text")
    ] = None,
    group_column: Annotated[
        str | None, Option(help="Of GOLD: posts to resample together.", show_default="group")
    ] = None,
    label_separator: LabelSeparator = None,
    positive: Annotated[str | None, Option(help="The label that is looked for.")] = None,
    gold_labels_only: Annotated[
        bool, Option("--gold-labels-only", help="A blank or unknown prediction is a plain miss.")
    ] = False,
    resamples: int = 2000,
    seed: int = 42,
    out: Annotated[Path | None, Option(help="A folder for CSV, Markdown and LaTeX tables.")] = None,
    as_json: AsJson = False,
) -> None:
    """Give bootstrap intervals and paired tests for prediction files from any tool."""
    from crisisflow.files import new_folder
    from crisisflow.report.comparison_notes import shown, written
    from crisisflow.report.formats import write_sheets
    from crisisflow.stages.compare_files import CompareSettings, compare_files

    settings = {
        "id_column": id_column,
        "text_column": text_column,
        "group_column": group_column,
        "gold_labels_only": gold_labels_only,
        "predicted_column": predicted_column,
        "target": _targets([label_column], label_separator, positive)[0],
        "metric": metric,
        "bootstrap": {"resamples": resamples, "seed": seed},
    }
    comparison = compare_files(gold, predictions, CompareSettings.parse(settings))
    if out:
        with new_folder(out) as draft:
            write_sheets(written(comparison), draft)
    _print(comparison, shown(comparison), as_json)


def _print(facts: dict[str, Any], blocks: Iterable[Any], as_json: bool) -> None:
    from crisisflow.files import json_text
    from crisisflow.report.formats import plain_text

    echo(json_text(facts) if as_json else plain_text(blocks))


@app.command()
def init(folder: Annotated[Path, Argument(help="Where to put it.")]) -> None:
    """Make a study folder, in which `dvc repro` works."""
    from crisisflow.study.project import init_project

    init_project(folder)
    say(f"Made a study in {folder}. Name your data in its params.yaml, then run `dvc repro` there.")


@app.command()
def run(
    experiment: Annotated[str | None, Argument(help="A name in experiments/.")] = None,
) -> None:
    """Run `dvc repro` for params.yaml, or for an experiment."""
    from crisisflow.study.project import reproduce

    reproduce(experiment)


@app.command(rich_help_panel="Used by the pipeline")
def plan(settings: Annotated[Path, Argument(help="A study's YAML file.")], out: NewFolder) -> None:
    """Check a study's settings, and write one file for each of its steps."""
    from crisisflow.study.plan import write_plan
    from crisisflow.study.settings import read_study

    write_plan(read_study(settings), out)


@app.command(rich_help_panel="Used by the pipeline")
def stage(
    name: Annotated[str, Argument(help="A stage's name, as in dvc.yaml.")],
    step: Annotated[Path, Argument(help="The step's file in the plan.")],
    out: NewFolder,
    inputs: Annotated[list[Path] | None, Argument(help="Earlier steps' folders.")] = None,
) -> None:
    """Run one pipeline stage."""
    from crisisflow.stages import run_stage, step_settings

    require("mlflow", "pipeline")
    run_stage(name, step_settings(step), inputs or [], out)


@app.command(rich_help_panel="Used by the pipeline")
def distil(
    out: Annotated[Path, Option(help="The .safetensors file to write.")],
) -> None:
    """Build the bundled word table again from MiniLM."""
    from crisisflow.text.distillation import rebuild_bundled_table

    rebuild_bundled_table(out)
