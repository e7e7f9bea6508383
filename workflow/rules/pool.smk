rule train:
    """Train one batch of the pool on every fit, storing each member's predictions as it finishes."""
    input:
        session.inputs("train"),
    output:
        temp(directory(session.output("train"))),
    log:
        session.log("train"),
    priority: 6
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("train", 1000, 60),
        runtime=session.scaled("train", 30, 10),
    params:
        command=session.command("train"),
    shell:
        "{params.command} 2> {log:q}"


rule matrix:
    """Collect the working members' predictions."""
    input:
        session.inputs("matrix"),
    output:
        directory(session.output("matrix")),
    log:
        session.log("matrix"),
    priority: 8
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("matrix", 500, 150),
        runtime=session.scaled("matrix", 5, 0.05),
    params:
        command=session.command("matrix"),
    shell:
        "{params.command} 2> {log:q}"
