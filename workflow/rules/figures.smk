rule figures:
    """Draw one data set's figures."""
    input:
        session.inputs("figures"),
    output:
        directory(session.output("figures")),
    log:
        session.log("figures"),
    conda:
        session.environment
    params:
        command=session.command("figures"),
    resources:
        mem_mb=session.scaled("figures", 500, 0),
        runtime=session.scaled("figures", 5, 0),
    localrule: True
    shell:
        "{params.command} 2> {log:q}"


rule report:
    """Write one offline page for all data sets."""
    input:
        session.inputs("report"),
    output:
        directory(session.output("report")),
    log:
        session.log("report"),
    conda:
        session.environment
    params:
        command=session.command("report"),
    resources:
        mem_mb=session.scaled("report", 500, 0),
        runtime=session.scaled("report", 5, 0),
    localrule: True
    shell:
        "{params.command} 2> {log:q}"
