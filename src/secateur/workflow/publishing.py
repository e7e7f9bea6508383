"""Copy finished parts from the cache to a results folder, losing nothing that was there."""

import fcntl
import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from secateur.files import MANIFEST, atomic, model_files, replace_model, sha256
from secateur.workflow.previous import compare_verdicts, find_kept, keep
from secateur.workflow.records import (
    RECORDS,
    PartRecord,
    checksum_of,
    read_origin,
    write_origin,
    written_files,
)

MODEL_MANIFEST = f"model/{MANIFEST}"
VERDICT = "verdict.txt"
# The file in a publishing job's output with what it has to tell the user.
NOTICE = "notice.txt"


@dataclass(frozen=True)
class Publication:
    """Results go to `folder`, and earlier ones to `<previous>-<number>`.

    `origin` tells one config's results from another's. `inputs` are the files that the run reads.
    """

    folder: Path
    previous: Path
    origin: list[str]
    inputs: tuple[Path, ...]

    def publish(self, sources: Mapping[str, Path]) -> list[str]:
        """Publish each part from its job's output. Returns sentences on what became of earlier files."""
        (self.folder / RECORDS).mkdir(parents=True, exist_ok=True)
        with (self.folder / RECORDS / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            parts = {part: self._destinations(part, source) for part, source in sources.items()}
            notices = self._keep_earlier(parts)
            records = {part: PartRecord.read(self.folder, part) for part in parts}
            # Until its copy is complete, a part counts as coming from no job.
            for part, record in records.items():
                PartRecord(None, record.checksums).write(self.folder, part)
            if "model" in parts:
                self._replace_model(sources["model"] / "model")
            for part, files in parts.items():
                self._replace_files(files, records[part])
                checksums: dict[str, str | None] = {name: sha256(file) for name, file in files.items()}
                PartRecord(sources[part].name, checksums).write(self.folder, part)
            write_origin(self.folder, self.origin)
        return notices + [
            f"{self.folder / file.name} is an input of this run, so the result is in {name} beside it."
            for files in parts.values()
            for name, file in files.items()
            if Path(name).name != file.name
        ]

    def _destinations(self, part: str, source: Path) -> dict[str, Path]:
        """A job's files, and those in its folder named after the part, by their names in the results."""
        destinations = {}
        for file in sorted([*source.glob("[!.]*"), *source.glob(f"{part}/[!.]*")]):
            if file.is_file() and file.suffix != ".pickle":
                name = file.relative_to(source)
                while self._is_input(self.folder / name):
                    name = name.with_stem(f"{name.stem}.new")
                destinations[str(name)] = file
        return destinations

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(file.exists() and file.samefile(path) for file in self.inputs)

    def _keep_earlier(self, parts: dict[str, dict[str, Path]]) -> list[str]:
        """Copy to `previous` what is about to go and could not be made again from the same config."""
        new = {name: file for files in parts.values() for name, file in files.items()}
        old = [name for part in parts for name in PartRecord.read(self.folder, part).checksums]
        going = {
            name: checksum
            for name in (*new, *old)
            if (checksum := checksum_of(self.folder / name))
            and not self._is_input(self.folder / name)
            and (name not in new or checksum != sha256(new[name]))
        }
        written = written_files(self.folder)
        foreign = {name for name, checksum in going.items() if written.get(name) != checksum}
        other_origin = bool(going) and read_origin(self.folder) not in (None, self.origin)

        # Publishing tables alone leaves the model in place, but replaces the verdict that describes it.
        outdated = (MODEL_MANIFEST if "model" in parts else VERDICT) in going
        model = self._model_files() if outdated else set()
        kept_model = find_kept(self.folder, model, self.previous) if model else None
        everything = other_origin or bool(model and not kept_model)
        names = foreign | model | set(written) if everything else foreign
        kept = keep(self.folder, names, self.previous).absolute() if names else None

        notices = []
        if other_origin:
            notices.append(f"The earlier results came from another config or file. They are now in {kept}.")
        elif edited := sorted(
            name for name in foreign if written.get(name, "unlisted") and name not in model
        ):
            notices.append(f"Your own versions of {', '.join(edited)} are kept in {kept}.")
        elif kept and not model:
            notices.append(f"The earlier results are kept in {kept}.")
        if model and (place := kept_model or kept):
            notices.append(f"The earlier model is kept in {place.absolute() / 'model'}.")
            # A model that the user saved here has no verdict.
            described = written.get(MODEL_MANIFEST, "unlisted") in (None, checksum_of(place / MODEL_MANIFEST))
            if (
                described
                and VERDICT in new
                and (comparison := compare_verdicts(place / VERDICT, new[VERDICT]))
            ):
                notices.append(comparison)
        return notices

    def _model_files(self) -> set[str]:
        named = model_files(self.folder / "model")
        if named is None:
            return set()
        return {f"model/{name}" for name in (MANIFEST, *named) if (self.folder / "model" / name).is_file()}

    def _replace_model(self, source: Path) -> None:
        folder = self.folder / "model"
        if model_files(folder) is None:
            # A manifest that is damaged, or is not a model's, has been kept by now.
            (folder / MANIFEST).unlink(missing_ok=True)
        files = {file.name: file for file in source.iterdir() if file.name != MANIFEST}
        replace_model(folder, (source / MANIFEST).read_bytes(), files)

    def _replace_files(self, files: dict[str, Path], old: PartRecord) -> None:
        for name, file in files.items():
            if checksum_of(self.folder / name) != sha256(file):
                with atomic(self.folder / name) as scratch:
                    shutil.copyfile(file, scratch)
        for name in old.checksums.keys() - files.keys():
            if (self.folder / name).is_file() and not self._is_input(self.folder / name):
                (self.folder / name).unlink()
