"""`secateur run`: write a config from the options, and hand it to Snakemake."""

import json
from argparse import Namespace
from contextlib import chdir, closing
from pathlib import Path
from typing import Any

from secateur.cache.jobs import CACHE
from secateur.cache.keys import digest
from secateur.cache.upkeep import lock
from secateur.cli.main import COLUMNS, READING, given
from secateur.config.loading import experiments, read_yaml
from secateur.config.location import workflow_root
from secateur.errors import InputError
from secateur.files import atomic
from secateur.workflow.launcher import LAUNCHER
from secateur.workflow.session import Session


def execute(arguments: Namespace) -> int:
    if arguments.cores is not None and arguments.cores < 1:
        raise InputError("--cores must be 1 or more.")
    root, out, config = workflow_root(), Path(arguments.out).resolve(), _config(arguments)
    dataset = experiments(config, root)[0].dataset
    # The file's name is what tells one run's results from another's.
    origin = digest(dataset.path, dataset.url, dataset.openml, dataset.target, dataset.sheet)
    file = out / CACHE / "configs" / f"{origin}.json"
    if file.exists():
        with chdir(out):
            session = Session(config, str(root), [file], conda=False)
            if session.up_to_date():
                print("Nothing has changed since the last run.")
                session.show_results()
                return 0
    with closing(LAUNCHER):
        if not file.exists():
            # A first run needs these for certain, so they load while Snakemake does.
            LAUNCHER.prepare(root / "scripts" / f"{stage}.py" for stage in ("split", "train"))
        if dataset.path:
            _check_columns(arguments)
        with lock(out / CACHE):
            with atomic(file) as scratch:
                scratch.write_text(json.dumps(config), encoding="ascii")
            return _run_workflow(root, out, file, arguments.cores)


def _run_workflow(root: Path, out: Path, config_file: Path, cores: int | None) -> int:
    """With the settings of profiles/default, which only Snakemake's own command reads."""
    from snakemake.api import SnakemakeApi
    from snakemake.scheduling import greedy
    from snakemake.settings import types as settings
    from snakemake.utils import available_cpu_count

    quiet = {settings.Quietness.RULES, settings.Quietness.REASON, settings.Quietness.HOST}
    with SnakemakeApi(settings.OutputSettings(quiet=quiet)) as api:
        try:
            workflow = api.workflow(
                settings.ResourceSettings(cores=cores or available_cpu_count()),
                settings.ConfigSettings(configfiles=[config_file], replace_workflow_config=True),
                snakefile=root / "Snakefile",
                workdir=out,
            )
            dag = workflow.dag(
                settings.DAGSettings(rerun_triggers={settings.RerunTrigger.MTIME}, force_incomplete=True)
            )
            dag.execute_workflow(
                execution_settings=settings.ExecutionSettings(lock=False, use_threads=True),
                scheduling_settings=settings.SchedulingSettings(scheduler="greedy"),
                scheduler_settings=greedy.SchedulerSettings(),
            )
        except Exception as error:
            api.print_exception(error)
            return 1
    return 0


def _config(arguments: Namespace) -> dict[str, Any]:
    config = (read_yaml(Path(arguments.config)) or {}) if arguments.config else {}
    if not isinstance(config, dict):
        raise InputError(f"{arguments.config} must hold settings, such as `folds: 3`.")
    config |= given(arguments, ("folds", "seed", "pool", "branches", "ship", "metric", "miss_cost"))
    config |= given(arguments, ("effort", "training_rows"))
    for section, names in (("selection", ("max_models", "max_latency")), ("training", ("time_limit",))):
        if options := given(arguments, names):
            config[section] = {**(config.get(section) or {}), **options}
    # Snakemake works in the results folder, so every path is made absolute.
    if pool := config.get("pool"):
        config["pool"] = [_pool_path(entry) for entry in pool] if isinstance(pool, list) else _pool_path(pool)
    dataset = _source(arguments.data) | given(arguments, (*COLUMNS, *READING, "name", "sha256"))
    dataset |= {role: _absolute(path) for role, path in given(arguments, ("test", "predictions")).items()}
    return config | {
        "datasets": [dataset],
        "results": ".",
        "downloads": f"{CACHE}/downloads",
        "code_folder": _absolute(config.get("code_folder", ".")),
    }


def _source(data: str) -> dict[str, str]:
    if data.startswith("openml:"):
        return {"openml": data.removeprefix("openml:")}
    return {"url": data} if data.startswith(("http://", "https://")) else {"path": _absolute(data)}


def _pool_path(entry: Any) -> Any:
    return _absolute(entry) if isinstance(entry, str) and entry.endswith((".yaml", ".yml")) else entry


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().resolve())


def _check_columns(arguments: Namespace) -> None:
    """Name a misspelt column at once, before anything is written."""
    from secateur.tables.reading import read_batches
    from secateur.tables.table import find_column

    columns = next(read_batches(arguments.data, **given(arguments, READING), rows=1000)).frame.columns
    named = given(arguments, ("weight", "group", "time", "fold")).values()
    for name in (arguments.target or "target", *named, *(arguments.id or ())):
        find_column(name, columns)
