rule publish_tables:
    """Copy the tables from the cache to the results."""
    input:
        session.to_publish("tables"),
    output:
        report(session.published("tables"), category="{name}"),
    log:
        session.cache / "logs" / "publish" / "{name}-tables.log",
    localrule: True
    conda:
        session.environment
    params:
        command=session.publish_command("tables"),
    shell:
        "{params.command} 2> {log:q}"


rule publish_model:
    """Copy the shipped model."""
    input:
        session.to_publish("model"),
    output:
        directory(session.published("model")),
    log:
        session.cache / "logs" / "publish" / "{name}-model.log",
    localrule: True
    conda:
        session.environment
    params:
        command=session.publish_command("model"),
    shell:
        "{params.command} 2> {log:q}"


rule publish_figures:
    """Copy the figures."""
    input:
        session.to_publish("figures"),
    output:
        report(
            directory(session.published("figures")),
            patterns=["{figure}.png"],
            category="{name}",
        ),
    log:
        session.cache / "logs" / "publish" / "{name}-figures.log",
    localrule: True
    conda:
        session.environment
    params:
        command=session.publish_command("figures"),
    shell:
        "{params.command} 2> {log:q}"


rule publish_report:
    """Copy the report."""
    input:
        session.to_publish("report"),
    output:
        report(session.published("report"), category="Report"),
    log:
        session.cache / "logs" / "publish" / "report.log",
    localrule: True
    conda:
        session.environment
    params:
        command=session.publish_command("report"),
    shell:
        "{params.command} 2> {log:q}"
