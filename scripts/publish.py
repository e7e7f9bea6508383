"""Copy a finished part from the cache to the results."""

import sys
from pathlib import Path

from secateur.cache.task import reported
from secateur.workflow.publishing import publish

source, folder, part = sys.argv[1:]
with reported(f"copying the {part} to {folder}"):
    publish(Path(source), Path(folder), part)
