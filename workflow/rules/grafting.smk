use rule job as formula with:
    """Choose lam on the tuning set and graft one formula per split."""
    input:
        dataset=output_of("split"),
    output:
        directory(dag.folder("formula")),
    priority: 5
    resources:
        mem_mb=dag.scaled(700, 15),
        runtime=dag.scaled(15, 0.5),


use rule job as bags with:
    """Graft the bags of one reduction rate."""
    input:
        dataset=output_of("split"),
        formula=output_of("formula"),
    output:
        temp(directory(dag.folder("bags"))),
    priority: 3
    resources:
        mem_mb=dag.scaled(700, 15),
        runtime=dag.scaled(20, 1),


use rule job as averages with:
    """Rank the bags and average the top ones, at every count."""
    input:
        dataset=output_of("split"),
        formula=output_of("formula"),
        bags=output_of("bags"),
    output:
        directory(dag.folder("averages")),
    priority: 4
    resources:
        mem_mb=dag.scaled(700, 20),
        runtime=dag.scaled(10, 0.2),


use rule job as comparisons with:
    """Fit the methods that the grafting paper compares with."""
    input:
        dataset=output_of("split"),
        formula=output_of("formula"),
    output:
        directory(dag.folder("comparisons")),
    priority: 4
    resources:
        mem_mb=dag.scaled(1000, 15),
        runtime=dag.scaled(15, 0.5),
