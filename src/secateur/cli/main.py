"""Parse the command line, and show a user's mistakes without a traceback."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from secateur.errors import InputError

READING = ("format", "sheet", "encoding", "separator", "decimal", "day_first", "categorical")
COLUMNS = ("target", "task", "positive", "id", "weight", "group", "time", "fold")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        return import_module(f"secateur.cli.{arguments.command}").execute(arguments) or 0
    except BrokenPipeError:
        # The reader has gone, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def given(arguments: argparse.Namespace, names: Sequence[str]) -> dict:
    """Those of the named options that the user set."""
    return {name: value for name in names if (value := getattr(arguments, name, None)) is not None}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="secateur", description="Train many tabular models, and ship a few."
    )
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, text: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text)

    run = command("run", "train on a table, and leave a report and a model")
    run.add_argument("data", metavar="DATA", help="a file, a URL (with --sha256), or openml:ID")
    run.add_argument("--out", default="results", metavar="DIR", help="where results go (default: results)")
    run.add_argument("--cores", type=int, metavar="N", help="default: all")
    run.add_argument("--name", help="the results' folder (default: the file's stem)")
    run.add_argument("--sha256", help="the data file's checksum")
    run.add_argument("--test", metavar="FILE", help="labelled rows to score on, in place of outer folds")
    run.add_argument(
        "--predictions", metavar="FILE", help="other tools' out-of-fold predictions, for the pool"
    )
    run.add_argument("--folds", type=int, metavar="N", help="outer folds (default: 5)")
    run.add_argument("--seed", type=int, metavar="N")
    run.add_argument("--effort", help="quick, default or best: how much to train")
    run.add_argument("--pool", help="in place of the effort's: compact, full, bagging, or a YAML file")
    run.add_argument(
        "--no-training-rows",
        dest="training_rows",
        action="store_const",
        const=False,
        help="use no member that keeps training rows",
    )
    run.add_argument("--branches", type=_names, metavar="NAMES", help="rse, grafting, or both (default)")
    run.add_argument("--ship", metavar="METHOD", help="the method to save (default: chosen on training rows)")
    run.add_argument("--max-latency", type=float, metavar="US", help="microseconds to predict a row")
    run.add_argument(
        "--time-limit", type=float, metavar="SECONDS", help="for the run; slower models are left out"
    )
    run.add_argument("--config", metavar="FILE", help="YAML with any other setting")

    predict = command("predict", "print a saved model's predictions as CSV")
    explain = command("explain", "print the reasons for each of a saved model's predictions as CSV")
    for each in (predict, explain):
        each.add_argument("model", metavar="MODEL", help="a saved model, such as results/NAME/model")
        each.add_argument("data", metavar="DATA")
        each.add_argument(
            "--trust", action="append", default=[], metavar="CLASS", help="allow a class of your own"
        )
    add = explain.add_mutually_exclusive_group().add_argument
    add("--background", metavar="FILE", help="rows to compare with (default: usual rows)")
    add("--importance", action="store_true", help="print each column's importance on DATA, which has labels")
    add("--effects", action="store_true", help="print the mean prediction as each column is varied")
    explain.add_argument("--metric", help="for --importance (default: from the target)")
    explain.add_argument("--miss-cost", type=float, metavar="COST", help="for --importance")
    predict.add_argument(
        "--threshold", type=float, metavar="P", help="predict the positive class above this probability"
    )
    predict.add_argument(
        "--interval", type=float, metavar="LEVEL", help="for regression, such as 0.9: add `lower` and `upper`"
    )

    export = command("export", "translate a saved model, to run without Secateur")
    export.add_argument("model", metavar="MODEL", help="a saved model, such as results/NAME/model")
    export.add_argument("--to", required=True, choices=["onnx", "sql"])
    export.add_argument("--output", metavar="FILE", help="the file to write; SQL is otherwise printed")
    export.add_argument("--table", metavar="NAME", help="for SQL: the table or view with the rows")
    export.add_argument(
        "--dialect", default="duckdb", metavar="NAME", help="duckdb (default), postgres or sqlite"
    )
    export.set_defaults(trust=[])

    blend = command("blend", "print weights for out-of-fold predictions as CSV")
    blend.add_argument("data", metavar="OOF", help="the target, and a column per model or per model:class")
    blend.add_argument("--features", metavar="FILE", help="features of the same rows, for the graph")
    blend.add_argument("--test", metavar="FILE", help="the models' predictions of other rows, to blend")
    blend.add_argument(
        "--output", metavar="FILE", help="where to write them (default: FILE's stem + .blend.csv)"
    )
    blend.add_argument("--calibrate", action="store_true", help="also correct the blend's probabilities")

    for each in (run, blend):
        _add_learning(each)
    for each in (run, predict, explain, blend):
        _add_reading(each)
    command("init", "make an editable copy of the workflow").add_argument("folder", metavar="DIR")
    cache = command("cache", "show the cache's size, and clear what no result uses")
    cache.add_argument("folder", metavar="DIR", nargs="?", default="results", help="default: results")
    cache.add_argument("--clear", action="store_true", help="delete the unused entries")
    return parser


def _add_learning(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--metric", help="such as auc, f1, log_loss, rmse or mae (default: from the target)")
    parser.add_argument(
        "--miss-cost", type=float, metavar="COST", help="what a missed positive costs, in false alarms"
    )
    parser.add_argument("--max-models", type=int, metavar="K", help="the most members to keep")
    add = parser.add_argument_group("columns").add_argument
    add("--target", metavar="COLUMN", help="what to predict (default: target)")
    add("--task", help="binary, multiclass or regression (default: inferred)")
    add("--positive", metavar="LABEL", help="the positive class (default: the second in order)")
    add("--id", action="append", metavar="COLUMN", help="kept out of training, carried into predictions")
    add("--weight", metavar="COLUMN", help="sample weights")
    add("--group", metavar="COLUMN", help="equal values stay in one fold")
    add("--time", metavar="COLUMN", help="folds never train on the future")
    add("--fold", metavar="COLUMN", help="each row's fold")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("reading (default: detected)").add_argument
    add("--format", help="csv, parquet, xlsx, libsvm or arff")
    add("--sheet", help="of an xlsx file (default: the first with a table)")
    add("--encoding", help="of a text file that is not UTF-8, UTF-16 or cp1252, such as cp1250")
    add("--separator", metavar="CHARACTER")
    add("--decimal", metavar="MARK", help="'.' or ','")
    add("--day-first", action=argparse.BooleanOptionalAction, help="whether 01/02/2024 is 1 February")
    add("--categorical", action="append", metavar="COLUMN", help="treat as categories")


def _names(text: str) -> list[str]:
    return ["rse", "grafting"] if text == "both" else text.split(",")
