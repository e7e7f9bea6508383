use rule job as train with:
    """Train one batch of the pool on every fit, storing each member's predictions as it finishes."""
    input:
        dataset=output_of("split"),
    output:
        temp(directory(dag.folder("train"))),
    priority: 6
    resources:
        mem_mb=dag.scaled(1000, 60),
        runtime=dag.scaled(30, 10),


use rule job as matrix with:
    """Collect the working members' predictions."""
    input:
        dataset=output_of("split"),
        batches=output_of("train"),
    output:
        directory(dag.folder("matrix")),
    priority: 8
    resources:
        mem_mb=dag.scaled(500, 150),
        runtime=dag.scaled(5, 0.05),
