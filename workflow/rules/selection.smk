rule weights:
    """Weight the pool by every method, at every lam."""
    input:
        session.inputs("weights"),
    output:
        directory(session.output("weights")),
    log:
        session.log("weights"),
    priority: 8
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("weights", 1000, 150),
        runtime=session.scaled("weights", 15, 1),
    params:
        command=session.command("weights"),
    shell:
        "{params.command} 2> {log:q}"
