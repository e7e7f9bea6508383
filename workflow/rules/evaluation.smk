rule evaluate:
    """Score every method once on its test rows, and choose the one to ship."""
    input:
        session.inputs("evaluate"),
    output:
        directory(session.output("evaluate")),
    log:
        session.log("evaluate"),
    priority: 8
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("evaluate", 700, 30),
        runtime=session.scaled("evaluate", 10, 0.1),
    params:
        command=session.command("evaluate"),
    shell:
        "{params.command} 2> {log:q}"


rule ship:
    """Refit the selected members on all training rows, and save them."""
    input:
        session.inputs("ship"),
    output:
        directory(session.output("ship")),
    log:
        session.log("ship"),
    priority: 8
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("ship", 1000, 80),
        runtime=session.scaled("ship", 15, 2),
    params:
        command=session.command("ship"),
    shell:
        "{params.command} 2> {log:q}"
