"""The jobs that a config asks for. Each gets only its own slice of the config, so an edit reruns no more."""

import sys
from dataclasses import asdict, dataclass, is_dataclass
from pathlib import Path
from typing import Any

from secateur.cache.jobs import CACHE, Job
from secateur.cache.keys import PACKAGE, class_digest, code_digest, digest, file_digest
from secateur.config.loading import COMPRESSED, Experiment, file_name, pool_recipes
from secateur.config.schema import Columns, Reading, Source
from secateur.errors import InputError
from secateur.graph.settings import GraphSettings
from secateur.methods.catalogue import METHODS
from secateur.methods.settings import BagDraw, ChoiceSettings, SelectionSettings
from secateur.pool.progress import is_tight
from secateur.pool.spec import Recipe, family_of
from secateur.scoring.metrics import Goal
from secateur.split.settings import SplitSettings
from secateur.workflow.batches import deal
from secateur.workflow.stages.keyed_pool import KeyedRecipe, MatrixSettings, TrainSettings
from secateur.workflow.stages.settings import (
    AveragesSettings,
    BagsSettings,
    FigureSettings,
    KeyedBags,
    ReportSettings,
)

UNKNOWN_MEGABYTES = 50.0
PACKING = 6


@dataclass(frozen=True)
class Planner:
    """`root` is the workflow's folder. `salt` stands for the jobs' environment, if they have their own."""

    root: Path
    salt: str = ""

    def code(self, stage: str) -> str:
        """Of a stage's script, and of the methods that the catalogue names for it."""
        modules = sorted(
            {method.fit.partition(":")[0] for method in METHODS.values() if method.stage == stage}
        )
        script = self.root / "scripts" / f"{stage}.py"
        return digest(code_digest(script), [_module_digest(module) for module in modules], self.salt)

    def job(self, stage: str, label: str, settings: Any, inputs: dict[str, Any], **rest: Any) -> Job:
        """`settings` is a dataclass that the stage's script hands to the library, or plain values."""
        draft = Job(stage, "", label, settings, inputs)
        plain = asdict(settings) if is_dataclass(settings) and not isinstance(settings, type) else settings
        key = digest(self.code(stage), plain, draft.each_input("key"))
        rest.setdefault("megabytes", max((parent.megabytes for parent in draft.parents()), default=0.0))
        return Job(stage, key, label, settings, inputs, **rest)

    def experiment(self, experiment: Experiment) -> dict[str, Job]:
        """The job behind each part of an experiment's results."""
        name, config, entry = experiment.name, experiment.config, experiment.dataset
        goal = Goal(entry.metric or config.metric, entry.miss_cost or config.miss_cost)
        branches = entry.branches or config.branches
        dataset = self.split(experiment)
        hurried = "rse" in branches and is_tight(config.training.time_limit, dataset.megabytes)
        ships_formula = config.ship != "auto" and METHODS[config.ship].is_formula
        inputs = {"dataset": dataset}
        if "rse" in branches:
            inputs["weights"] = self.weights(experiment, dataset, goal, hurried)
        if "grafting" in branches and (ships_formula or not hurried):
            inputs |= self.grafting(experiment, dataset, goal)
        budgeted = "rse" in branches and bool(config.selection.max_models or config.selection.max_latency)
        ship = "rse-soft" if config.ship == "auto" and budgeted else config.ship
        tables = self.job("evaluate", f"{name}: evaluate", ChoiceSettings(goal, ship, hurried), inputs)
        model = self.job(
            "ship",
            f"{name}: refit and save the model",
            None,
            {"dataset": dataset, "evaluation": tables},
            context={"code_folder": config.code_folder},
        )
        drivers = self.job(
            "explain",
            f"{name}: measure the columns' importance",
            goal,
            {**model.inputs, "model": model},
            context=model.context,
        )
        look = FigureSettings(title=name, **config.figures.model_dump())
        # Most figures need not wait for the model and its drivers.
        figures = self.job("figures", f"{name}: draw figures", look, {"evaluation": tables})
        driver_figures = self.job(
            "figures", f"{name}: draw the columns' effects", look, {"evaluation": tables, "drivers": drivers}
        )
        return {
            "tables": tables,
            "model": model,
            "drivers": drivers,
            "figures": figures,
            "driver_figures": driver_figures,
        }

    def report(self, experiments: list[Experiment], products: dict[str, dict[str, Job]]) -> Job:
        places = {"results", "downloads", "code_folder"}
        settings = ReportSettings(
            names=list(products),
            variants=[{"dataset": e.name.removesuffix(e.suffix), **e.variant} for e in experiments],
            config=experiments[0].config.model_dump(mode="json", exclude=places),
        )
        inputs = {part: [jobs[part] for jobs in products.values()] for part in ("tables", "model", "drivers")}
        return self.job("report", "write the report", settings, inputs)

    def download(self, experiment: Experiment, source: Source) -> Job:
        config, name = experiment.config, file_name(source)
        path, checksum = Path(config.downloads, name), source.sha256 and source.sha256.lower()
        if source.path or source.bundled:
            path = (
                Path(config.data_folder, Path(source.path).expanduser())
                if source.path
                else self.root / "data" / name
            )
            found = file_digest(path.absolute(), Path(config.results, CACHE, "checksums"))
            if checksum not in (None, found):
                raise InputError(f"{path} has SHA-256 {found}, but the config expects {checksum}.")
            checksum = found
        megabytes = UNKNOWN_MEGABYTES
        if path.is_file():
            packed = path.suffix.lower() in (*COMPRESSED, ".parquet", ".xlsx")
            megabytes = path.stat().st_size / 1e6 * (PACKING if packed else 1)
        settings = {"name": name, "sha256": checksum, "openml": source.openml}
        context = {"path": str(path), "url": source.url}
        return self.job("download", f"fetch {name}", settings, {}, context=context, megabytes=megabytes)

    def split(self, experiment: Experiment) -> Job:
        entry, config = experiment.dataset, experiment.config
        sources: dict[str, list[Source | None]] = {
            "files": [entry, *entry.append],
            "test": [entry.test],
            "predictions": [entry.predictions],
        }
        inputs = {role: [self.download(experiment, s) for s in given if s] for role, given in sources.items()}
        settings = SplitSettings(
            reading=entry.model_dump(include=set(Reading.model_fields)),
            columns=entry.model_dump(include=set(Columns.model_fields)),
            target_last=bool(entry.openml),
            holdout=entry.holdout,
            folds=config.folds,
            seed=config.seed,
            label_rate=config.label_rate,
        )
        megabytes = sum(job.megabytes for jobs in inputs.values() for job in jobs)
        return self.job("split", f"{experiment.name}: read and split", settings, inputs, megabytes=megabytes)

    def weights(self, experiment: Experiment, dataset: Job, goal: Goal, hurried: bool) -> Job:
        name, config, selection = experiment.name, experiment.config, experiment.config.selection
        inputs = {"dataset": dataset, "matrix": self.matrix(experiment, dataset, goal)}
        if config.graph.rows != "none" and not hurried:
            graph = GraphSettings(**config.graph.model_dump())
            inputs["graph"] = self.job("graph", f"{name}: build graphs", graph, {"dataset": dataset})
        settings = SelectionSettings(
            goal=goal,
            lams=sorted(set(selection.lams)),
            solver=selection.solver,
            max_models=selection.max_models,
            max_latency=selection.max_latency,
            recall=config.training_rows,
            studies=not hurried,
        )
        return self.job("weights", f"{name}: solve for weights", settings, inputs)

    def matrix(self, experiment: Experiment, dataset: Job, goal: Goal) -> Job:
        name, config, training = experiment.name, experiment.config, experiment.config.training
        base = digest(self.code("train"), dataset.key)
        recipes = pool_recipes(config, goal)
        groups = [_keyed(recipe, base, config.code_folder) for recipe in recipes]
        shares, batches = deal(recipes, training.jobs), []
        for number, places in enumerate(shares):
            dealt = [groups[place] for place in places]
            batch = self.job(
                "train",
                f"{name}: train batch {number + 1} of {len(shares)}",
                TrainSettings(dealt, training.fit_timeout, training.time_limit),
                {"dataset": dataset},
                items=tuple(key for group in dealt for key in group.keys),
                context={"clock": base, "code_folder": config.code_folder},
            )
            batches.append(batch)
        # The key leaves the batches out: how the work was dealt does not change it.
        settings = MatrixSettings(groups, training.time_limit)
        job = self.job("matrix", f"{name}: collect predictions", settings, {"dataset": dataset})
        job.inputs["batches"] = batches
        return job

    def grafting(self, experiment: Experiment, dataset: Job, goal: Goal) -> dict[str, Job]:
        name, grafting = experiment.name, experiment.config.grafting
        formula = self.job("formula", f"{name}: graft one formula", grafting.formula, {"dataset": dataset})
        inputs = {"dataset": dataset, "formula": formula}
        bags, all_series = [], []
        # Bags are of raw products.
        for rate in sorted(set(grafting.rates)) if "raw" in grafting.formula.bases else ():
            series = []
            for draw in (BagDraw("rows", rate), BagDraw(grafting.remove_features, rate)):
                common = digest(self.code("bags"), formula.key, asdict(draw))
                series.append(KeyedBags(draw, [digest(common, number) for number in range(grafting.bags)]))
            label = f"{name}: graft bags at a rate of {rate:.0%}"
            items = tuple(key for each in series for key in each.keys)
            bags.append(self.job("bags", label, BagsSettings(series), inputs, items=items))
            all_series += series
        counts = sorted({min(count, grafting.bags) for count in grafting.counts})
        settings = AveragesSettings(goal, all_series, counts)
        jobs = {"averages": self.job("averages", f"{name}: average bags", settings, {**inputs, "bags": bags})}
        if grafting.comparisons:
            jobs["comparisons"] = self.job("comparisons", f"{name}: fit the comparisons", goal, inputs)
        return jobs


def _keyed(recipe: Recipe, base: str, code_folder: str) -> KeyedRecipe:
    family = family_of(recipe.family)
    code = _module_digest(f"secateur.pool.families.{family.module}")
    if "." in recipe.family:
        code += class_digest(recipe.family, (*sys.path, code_folder))
    common = digest(base, code, asdict(family), {**asdict(recipe), "variants": None})
    return KeyedRecipe(recipe, [digest(common, variant) for variant in recipe.variants])


def _module_digest(module: str) -> str:
    return code_digest(PACKAGE.joinpath(*module.split(".")[1:]).with_suffix(".py"))
