rule formula:
    """Choose lam on the tuning set and graft one formula per split."""
    input:
        session.inputs("formula"),
    output:
        directory(session.output("formula")),
    log:
        session.log("formula"),
    priority: 5
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("formula", 700, 15),
        runtime=session.scaled("formula", 15, 0.5),
    params:
        command=session.command("formula"),
    shell:
        "{params.command} 2> {log:q}"


rule bags:
    """Graft the bags of one reduction rate."""
    input:
        session.inputs("bags"),
    output:
        temp(directory(session.output("bags"))),
    log:
        session.log("bags"),
    priority: 3
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("bags", 700, 15),
        runtime=session.scaled("bags", 20, 1),
    params:
        command=session.command("bags"),
    shell:
        "{params.command} 2> {log:q}"


rule averages:
    """Rank the bags and average the top ones, at every count."""
    input:
        session.inputs("averages"),
    output:
        directory(session.output("averages")),
    log:
        session.log("averages"),
    priority: 4
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("averages", 700, 20),
        runtime=session.scaled("averages", 10, 0.2),
    params:
        command=session.command("averages"),
    shell:
        "{params.command} 2> {log:q}"


rule comparisons:
    """Fit the methods that the grafting paper compares with."""
    input:
        session.inputs("comparisons"),
    output:
        directory(session.output("comparisons")),
    log:
        session.log("comparisons"),
    priority: 4
    conda:
        session.environment
    resources:
        mem_mb=session.scaled("comparisons", 1000, 15),
        runtime=session.scaled("comparisons", 15, 0.5),
    params:
        command=session.command("comparisons"),
    shell:
        "{params.command} 2> {log:q}"
