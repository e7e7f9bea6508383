use rule job as figures with:
    """Draw one data set's figures."""
    input:
        evaluation=output_of("evaluate"),
        drivers=output_of("explain"),
    output:
        report(
            directory(dag.folder("figures")),
            patterns=["figures/{figure}.png"],
            category=dag.data_set,
        ),
    localrule: True


use rule job as report with:
    """Write one offline page for all data sets."""
    input:
        tables=output_of("evaluate"),
        models=output_of("ship"),
        drivers=output_of("explain"),
    output:
        report(
            directory(dag.folder("report")),
            patterns=["{page}.html"],
            category="Report",
        ),
    localrule: True
