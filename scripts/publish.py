"""Copy finished parts from the cache to the results."""

from secateur.cache.task import current_task
from secateur.workflow.publishing import NOTICE

with current_task() as task:
    notices = task.settings.publish(task.inputs)
    (task.output / NOTICE).write_text("\n".join(notices), encoding="utf-8")
