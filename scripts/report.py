"""Write the report."""

from secateur.cache.task import current_task

with current_task() as task:
    (task.output / "report.html").touch()
