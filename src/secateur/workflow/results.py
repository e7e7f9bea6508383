"""One folder of results: whether it is up to date, and the job that makes it so."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from secateur.cache.jobs import RETRY, Job
from secateur.cache.keys import digest
from secateur.errors import InputError
from secateur.workflow import records
from secateur.workflow.publishing import SUBFOLDERS, Publication


@dataclass(frozen=True)
class ResultFolder:
    """`products` has the job behind each part. `name` is the entry that it has in the results."""

    name: str
    products: dict[str, Job]
    publication: Publication
    cache: Path

    @property
    def path(self) -> Path:
        return self.publication.folder

    @cached_property
    def lineage(self) -> dict[str, Job]:
        return {
            folder: job for product in self.products.values() for folder, job in product.lineage().items()
        }

    @cached_property
    def unsettled(self) -> list[Job]:
        """The jobs whose outputs lack something that another try may bring."""
        return [job for folder, job in self.lineage.items() if (self.cache / folder / RETRY).exists()]

    def holds(self, part: str) -> bool:
        ours = records.read_origin(self.path) == self.publication.origin
        return ours and records.holds(self.path, part, self.products[part].key)

    def publications(self, parts: Collection[str]) -> list[Job]:
        """The jobs that have published these products here, and then one that is due, if any is.

        Snakemake deletes a job's outputs before it runs, and again if it fails. So the results are not
        outputs: a publishing job's output is a receipt in the cache, and each time needs a new one.
        """
        products = {part: self.products[part] for part in parts}
        keys = {part: job.key for part, job in products.items()}
        jobs: list[Job] = []
        while not jobs or (self.cache / jobs[-1].folder).exists():
            key = digest(self.name, keys, len(jobs))
            label = f"{self.name}: copy to the results"
            jobs.append(Job("publish", key, label, self.publication, dict(products)))
        interrupted = (self.cache / "jobs" / f"{jobs[-1].folder}.json").exists()
        due = interrupted or self.unsettled or not all(self.holds(part) for part in parts)
        return jobs if due else jobs[:-1]

    def check_room(self) -> None:
        """Refuse before any work if a file stands where a folder must go."""
        subfolders = (self.path / part for part in SUBFOLDERS if part in self.products)
        for path in (self.path, self.publication.previous.parent, *subfolders):
            if path.exists() and not path.is_dir():
                raise InputError(
                    f"{path.absolute()} is a file, but the results need a folder there. "
                    "Choose another name or results folder."
                )
