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
# The folders of a data set's results, each named after the part that fills most of it.
SUBFOLDERS = ("model", "figures")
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
            return self._publish(sources)

    def _publish(self, sources: Mapping[str, Path]) -> list[str]:
        parts = {part: self._destinations(source) for part, source in sources.items()}
        records = {part: PartRecord.read(self.folder, part) for part in parts}
        new = {name: file for files in parts.values() for name, file in files.items()}
        obsolete = {
            name
            for record in records.values()
            for name in record.checksums.keys() - new.keys()
            if (self.folder / name).is_file() and not self._is_input(self.folder / name)
        }
        notices = self._keep_earlier(new, obsolete)

        # Until all is copied, the parts count as coming from no job.
        for part, record in records.items():
            PartRecord(None, record.checksums).write(self.folder, part)
        if "model" in sources:
            self._replace_model(sources["model"] / "model")
        for name, file in new.items():
            self._copy(name, file)
            if Path(name).name != file.name:
                notices.append(f"{self.folder / file.name} is an input, so the result is in {name} instead.")
        for name in obsolete:
            (self.folder / name).unlink(missing_ok=True)
        write_origin(self.folder, self.origin)
        for part, files in parts.items():
            checksums: dict[str, str | None] = {name: sha256(file) for name, file in files.items()}
            PartRecord(sources[part].name, checksums).write(self.folder, part)
        return notices

    def _destinations(self, source: Path) -> dict[str, Path]:
        """A job's files, and those in its `SUBFOLDERS`, by their names in the results."""
        destinations = {}
        for file in sorted(file for name in (".", *SUBFOLDERS) for file in (source / name).glob("[!.]*")):
            if file.is_file() and file.suffix != ".pickle":
                name = file.relative_to(source)
                while self._is_input(self.folder / name):
                    name = name.with_stem(f"{name.stem}.new")
                destinations[str(name)] = file
        return destinations

    def _is_input(self, path: Path) -> bool:
        return path.exists() and any(file.exists() and file.samefile(path) for file in self.inputs)

    def _keep_earlier(self, new: dict[str, Path], obsolete: set[str]) -> list[str]:
        """Copy to `previous` what is about to go: a model, another config's results, or the user's files."""
        replaced = {name for name, file in new.items() if self._differs(name, sha256(file))}
        going, written = replaced | obsolete, written_files(self.folder)
        unrecognised = {name for name in going if self._differs(name, written.get(name))}
        other_origin = bool(going) and read_origin(self.folder) not in (None, self.origin)

        # Publishing tables alone leaves the model in place, but replaces the verdict that describes it.
        outdated = (MODEL_MANIFEST if MODEL_MANIFEST in new else VERDICT) in going
        model = self._model_files() if outdated else set()
        kept_before = find_kept(self.folder, model, self.previous) if model else None
        everything = other_origin or (model and not kept_before)
        to_keep = unrecognised | model | set(written) if everything else unrecognised
        kept = keep(self.folder, to_keep, self.previous) if to_keep else None

        # A file that is listed without a checksum is from version 0.1, and may well be as it was written.
        edited = sorted(name for name in unrecognised - model if name not in written or written[name])
        notices = []
        if other_origin:
            notices.append(f"The earlier results came from another config or file. They are now in {kept}.")
        elif edited:
            notices.append(f"Your own versions of {', '.join(edited)} are kept in {kept}.")
        elif kept and not model:
            notices.append(f"The earlier results are kept in {kept}.")
        if model and (place := kept_before or kept):
            notices.append(f"The earlier model is kept in {place / 'model'}.")
            # A model that the user saved here has no verdict.
            if MODEL_MANIFEST in written and VERDICT in new:
                ours = written[MODEL_MANIFEST] in (None, checksum_of(place / MODEL_MANIFEST))
                notices += compare_verdicts(place / VERDICT, new[VERDICT]) if ours else []
        return notices

    def _differs(self, name: str, checksum: str | None) -> bool:
        """Whether there is a file of this name with other contents."""
        return checksum_of(self.folder / name) not in (None, checksum)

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

    def _copy(self, name: str, file: Path) -> None:
        if checksum_of(self.folder / name) != sha256(file):
            with atomic(self.folder / name) as scratch:
                shutil.copyfile(file, scratch)
