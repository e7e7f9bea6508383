"""Fetch a data file and check it."""

from pathlib import Path

from secateur.cache.task import current_task
from secateur.split.download import snapshot

with current_task() as task:
    given, where = task.settings, task.context
    copy = task.output / "file" / given["name"]
    copy.parent.mkdir()
    snapshot(Path(where["path"]), where["url"], given["openml"], given["sha256"], copy)
