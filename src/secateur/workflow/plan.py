"""The jobs that a config asks for. Each gets only its own slice of the config, so an edit reruns no more."""

import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from secateur.cache.jobs import CACHE, Job
from secateur.cache.keys import PACKAGE, class_digest, code_digest, digest, file_digest
from secateur.config.loading import COMPRESSED, Experiment, file_name
from secateur.config.schema import Columns, Reading, Source
from secateur.errors import InputError
from secateur.pool.spec import Recipe, expand, family_of

UNKNOWN_MEGABYTES = 50.0
PACKING = 6


@dataclass(frozen=True)
class Planner:
    """`root` is the workflow's folder. `salt` stands for the jobs' environment, if they have their own."""

    root: Path
    salt: str = ""

    def code(self, stage: str) -> str:
        return digest(code_digest(self.root / "scripts" / f"{stage}.py"), self.salt)

    def job(
        self, stage: str, label: str, settings: dict[str, Any], inputs: dict[str, Any], **rest: Any
    ) -> Job:
        draft = Job(stage, "", label, settings, inputs)
        key = digest(self.code(stage), settings, draft.each_input("key"))
        rest.setdefault("megabytes", max((parent.megabytes for parent in draft.parents()), default=0.0))
        return Job(stage, key, label, settings, inputs, **rest)

    def experiment(self, experiment: Experiment) -> dict[str, Job]:
        """The jobs behind an experiment's `tables`, `model` and `figures`."""
        name, config = experiment.name, experiment.config
        metric = experiment.dataset.metric or config.metric
        branches = experiment.dataset.branches or config.branches
        dataset = self.split(experiment)
        inputs = {"dataset": dataset}
        if "rse" in branches:
            inputs["weights"] = self.weights(experiment, dataset, metric)
        if "grafting" in branches:
            inputs |= self.grafting(experiment, dataset, metric)
        budgeted = "rse" in branches and bool(config.selection.max_models or config.selection.max_latency)
        ship = "rse-soft" if config.ship == "auto" and budgeted else config.ship
        settings = {"metric": metric, "ship": ship}
        tables = self.job("evaluate", f"{name}: evaluate", settings, inputs)
        shipping = {"dataset": dataset, "evaluation": tables}
        figures = {"title": name, **config.figures.model_dump()}
        return {
            "tables": tables,
            "model": self.job(
                "ship",
                f"{name}: refit and save the model",
                {"seed": config.seed},
                shipping,
                context={"code_folder": config.code_folder},
            ),
            "figures": self.job("figures", f"{name}: draw figures", figures, {"evaluation": tables}),
        }

    def report(self, experiments: list[Experiment], products: dict[str, dict[str, Job]]) -> Job:
        config = experiments[0].config
        settings = {
            "names": list(products),
            "variants": [{"dataset": e.name.removesuffix(e.suffix), **e.variant} for e in experiments],
            "config": config.model_dump(
                mode="json", exclude={"results", "downloads", "code_folder"}, exclude_none=True
            ),
        }
        inputs = {part: [jobs[part] for jobs in products.values()] for part in ("tables", "figures")}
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
        settings = {
            "reading": entry.model_dump(include=set(Reading.model_fields)),
            "columns": entry.model_dump(include=set(Columns.model_fields)),
            "target_last": bool(entry.openml),
            "holdout": entry.holdout,
            **config.model_dump(include={"folds", "seed", "label_rate"}),
        }
        megabytes = sum(job.megabytes for jobs in inputs.values() for job in jobs)
        return self.job("split", f"{experiment.name}: read and split", settings, inputs, megabytes=megabytes)

    def weights(self, experiment: Experiment, dataset: Job, metric: str) -> Job:
        name, config = experiment.name, experiment.config
        inputs = {"dataset": dataset, "matrix": self.matrix(experiment, dataset)}
        if config.graph.rows != "none":
            inputs["graph"] = self.job(
                "graph", f"{name}: build graphs", config.graph.model_dump(), {"dataset": dataset}
            )
        settings = {
            **config.selection.model_dump(),
            "lams": sorted(set(config.selection.lams)),
            "metric": metric,
        }
        return self.job("weights", f"{name}: solve for weights", settings, inputs)

    def matrix(self, experiment: Experiment, dataset: Job) -> Job:
        name, config = experiment.name, experiment.config
        base = digest(self.code("train"), dataset.key, config.seed)
        groups = [
            _keyed(recipe, base, config.code_folder)
            for recipe in expand(entry.model_dump() for entry in config.pool)
        ]
        limits = config.training.model_dump(exclude={"jobs"})
        count = min(config.training.jobs, len(groups))
        batches, context = [], {"clock": base, "code_folder": config.code_folder}
        for number in range(count):
            settings = {"groups": groups[number::count], "seed": config.seed, **limits}
            items = tuple(key for group in groups[number::count] for key in group["keys"])
            label = f"{name}: train batch {number + 1} of {count}"
            batches.append(
                self.job("train", label, settings, {"dataset": dataset}, items=items, context=context)
            )
        # The key leaves the batches out: how the work was dealt does not change it.
        settings = {"groups": groups, "time_limit": config.training.time_limit}
        job = self.job("matrix", f"{name}: collect predictions", settings, {"dataset": dataset})
        job.inputs["batches"] = batches
        return job

    def grafting(self, experiment: Experiment, dataset: Job, metric: str) -> dict[str, Job]:
        name, config, grafting = experiment.name, experiment.config, experiment.config.grafting
        form = grafting.model_dump(include={"degree", "powers", "standardize", "mode", "solver", "max_terms"})
        settings: dict[str, Any] = {"form": form, "lam": grafting.lam, "metric": metric}
        formula = self.job("formula", f"{name}: graft one formula", settings, {"dataset": dataset})
        inputs = {"dataset": dataset, "formula": formula}
        bags, series = [], []
        removals = {"grafting-rows": "rows", "grafting-features": grafting.remove_features}
        for rate in sorted(set(grafting.rates)):
            draws: list[dict[str, Any]] = []
            for method, remove in removals.items():
                draw = {"remove": remove, "rate": rate, "seed": config.seed}
                keys = [digest(self.code("bags"), formula.key, draw, bag) for bag in range(grafting.bags)]
                draws.append({**draw, "keys": keys})
                series.append({"method": method, "rate": rate, "keys": keys})
            label = f"{name}: graft bags at a rate of {rate:.0%}"
            items = tuple(key for draw in draws for key in draw["keys"])
            bags.append(self.job("bags", label, {"draws": draws}, inputs, items=items))
        counts = sorted({min(count, grafting.bags) for count in grafting.counts})
        settings = {"series": series, "counts": counts, "metric": metric}
        jobs = {"averages": self.job("averages", f"{name}: average bags", settings, {**inputs, "bags": bags})}
        if grafting.comparisons:
            settings = {"metric": metric, "seed": config.seed}
            jobs["comparisons"] = self.job("comparisons", f"{name}: fit the comparisons", settings, inputs)
        return jobs


def _keyed(recipe: Recipe, base: str, code_folder: str) -> dict[str, Any]:
    """A recipe with a key per member, which does not depend on who else is in the pool."""
    code = code_digest(PACKAGE / "pool" / "families" / f"{family_of(recipe.family).module}.py")
    if "." in recipe.family:
        code += class_digest(recipe.family, (*sys.path, code_folder))
    common = digest(base, code, {**asdict(recipe), "variants": None})
    return {"recipe": asdict(recipe), "keys": [digest(common, variant) for variant in recipe.variants]}
