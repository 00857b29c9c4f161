"""The analysis of a QT study, from raw ECGs to a verdict.

A verdict assumes things that no column's name can promise, so each is tested on the values:

    replicates    ECGs that share a subject, a treatment and a time are replicates
    people        an id is one person
    baselines     a baseline has no drug in it
    carry_over    nor does placebo, and samples show it
    given_changes a column of changes is QTc less its baseline, in ms
    dose_groups   no other column splits a treatment into doses or units
    selection     the treatments fitted are all the doses of one drug
    exposure      a dose's concentrations are of one size, and its peak was sampled

`changes` takes all but the last two steps. `fitting` takes those, and `analysis` gives the
verdict. `by_time` does both without a model.
"""
