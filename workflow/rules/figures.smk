rule figures:
    """Draw one data set's figures."""
    input:
        session.inputs("figures"),
    output:
        directory(session.output("figures")),
    log:
        session.log("figures"),
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("figures", 500, 0),
        runtime=session.scaled("figures", 5, 0),
    params:
        command=session.command("figures"),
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
    localrule: True
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("report", 500, 0),
        runtime=session.scaled("report", 5, 0),
    params:
        command=session.command("report"),
    shell:
        "{params.command} 2> {log:q}"
