"""seqleak impact"""

from pathlib import Path
from typing import Any

import click

from seqleak.cli.named_paths import name_and_path
from seqleak.core.errors import InputError


@click.command("impact")
@click.argument("report", type=click.Path(path_type=Path))
@click.option(
    "--predictions",
    "arguments",
    metavar="[NAME=]FILE",
    multiple=True,
    required=True,
    help="A model's test predictions, as a table or .npy: labels, a score, or a probability per class. Repeat it for "
    "each model.",
)
@click.option("--metric", type=click.Choice(["mcc", "acc", "f1", "auroc", "pearson"]), help="Default: the report's.")
@click.option("--positive", metavar="CLASS", help="The class that a high score means, if the names do not tell.")
@click.option("--prediction-col", metavar="COL[,COL]", help="The columns with the predictions.")
@click.option("--id-col", metavar="COL", help="The column that says which test item a row is, or none for test order.")
@click.option("--classes", metavar="A,B", help="The classes in the model's order, or its names for them.")
@click.option("--n-boot", type=int, help="Bootstrap draws for the intervals. Default: 1000.")
@click.option("--seed", type=int, help="Seed of the intervals. Default: 0.")
@click.option("--out", type=click.Path(path_type=Path), help="JSON file for the results.")
def command(report: Path, arguments: tuple[str, ...], **options: Any) -> None:
    """Show how much of a model's test score comes from leaks.

    REPORT is the JSON that `seqleak audit` wrote. Nothing is retrained.

    \b
    seqleak impact report.json --predictions cnn=cnn.csv --predictions dnabert=dnabert.npy
    """
    from seqleak.impact import run_impact
    from seqleak.report.render.impact import print_impact

    predictions: dict[str, str] = {}
    for given, path in map(name_and_path, arguments):
        name = given or Path(path).name.removesuffix(".gz").rsplit(".", 1)[0].removesuffix(".predictions")
        if name in predictions:
            raise InputError(f"Two models are named {name}. Give each its own name, as NAME=FILE.")
        predictions[name] = path
    print_impact(run_impact(report, predictions, **options), options["out"])
