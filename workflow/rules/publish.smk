use rule job as publish with:
    """Copy one data set's results, or the report, from the cache, and keep what they replace."""
    input:
        tables=output_of("evaluate"),
        model=output_of("ship"),
        drivers=output_of("explain"),
        figures=output_of("figures"),
        report=output_of("report"),
        retried=output_of("train"),
    output:
        directory(dag.folder("publish")),
    localrule: True


rule result:
    """Lets a rule of your own, or the command line, ask for a result by its path."""
    input:
        lambda wildcards: session.receipt_behind(wildcards.file),
    output:
        update(dag.cache.parent / "{file}"),
    wildcard_constraints:
        file=r"[^/]+/summary\.csv|[^/]+/model/manifest\.json|report\.html",
    localrule: True
