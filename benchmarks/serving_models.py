"""Default models of six varied tables, trained once and kept in SECATEUR_MODELS for the section `serving`.

    python -m benchmarks.serving_models [ours] [release] [autogluon]

Delete a model's folder to have it trained again.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmarks.autogluon_peer import PYTHON as AUTOGLUON
from benchmarks.commands import execute
from benchmarks.measure import DATA, ROOT
from benchmarks.release import environment

FOLDER = Path(os.environ.get("SECATEUR_MODELS", ROOT / "results" / "serving"))
PROBE = Path(__file__).with_name("serving_probe.py")


@dataclass(frozen=True)
class ServedTable:
    name: str
    file: str
    target: str
    id: str | None = None

    @property
    def path(self) -> Path:
        return DATA / self.file

    def frame(self) -> pd.DataFrame:
        """The features, typed as a service would have them."""
        frame = pd.read_csv(self.path, na_values=[" "])
        return frame.drop(columns=[self.target, *filter(None, [self.id])])

    def model(self, trainer: str) -> Path:
        """The folder of a model by "ours", "release" or "autogluon", trained now if it is not there."""
        out = FOLDER / trainer
        folder = out / self.name / "model"
        if not folder.is_dir() and trainer == "autogluon":
            subprocess.run(
                [AUTOGLUON, "-P", PROBE, "train", folder, self.path, self.target, self.id or ""], check=True
            )
        elif not folder.is_dir():
            options = ["--name", self.name, "--target", self.target, *(["--id", self.id] if self.id else [])]
            execute("secateur", "run", self.path, "--out", out, *options, *CORES, **environment(trainer))
        return folder


CORES = ["--cores", os.environ["SECATEUR_CORES"]] if "SECATEUR_CORES" in os.environ else []
TABLES = (
    ServedTable("telco", "exports/telco.csv", "Churn", "customerID"),
    ServedTable("bike", "exports/bike.csv", "cnt"),
    ServedTable("reviews", "exports/reviews.csv.gz", "Recommended IND"),
    ServedTable("segment", "suite/segment.csv.gz", "target"),
    ServedTable("spambase", "suite/spambase.csv.gz", "target"),
    ServedTable("ames", "exports/ames.csv", "SalePrice", "PID"),
)


if __name__ == "__main__":
    for trainer in sys.argv[1:] or ("ours", "release", "autogluon"):
        for table in TABLES:
            print(table.model(trainer), flush=True)
