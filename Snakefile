from snakemake.logging import logger
from snakemake.settings.types import DeploymentMethod, Quietness
from snakemake.utils import min_version

from secateur.workflow.console import is_news
from secateur.workflow.session import Session

min_version("9.27")


configfile: Path(workflow.basedir) / "config.yaml"


# Validates the config, and names every job by a digest of its settings, inputs and code.
session = Session(
    config,
    workflow.basedir,
    workflow.configfiles,
    DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method,
)


wildcard_constraints:
    name="[^/]+",


rule all:
    input:
        session.targets("tables", "model", "figures", "report"),
    localrule: True


rule tables:
    """The tables alone, for studies that need neither models nor figures."""
    input:
        session.targets("tables"),
    localrule: True


include: "workflow/rules/data.smk"
include: "workflow/rules/pool.smk"
include: "workflow/rules/graph.smk"
include: "workflow/rules/selection.smk"
include: "workflow/rules/grafting.smk"
include: "workflow/rules/evaluation.smk"
include: "workflow/rules/figures.smk"
include: "workflow/rules/publish.smk"


onstart:
    session.start()
    if workflow.local_exec:
        # Only a cluster needs the rate limit, under which each finished job leaves a timer polling for ever.
        workflow.scheduler.job_rate_limiter = None
    if Quietness.RULES in (workflow.output_settings.quiet or ()):
        logger.addFilter(is_news)


onsuccess:
    session.finish()


onerror:
    session.fail()
