import pandas as pd
import pytest

import tutorlib as tl


@pytest.mark.parametrize("name", ["Cmin", "Cmin (ng/mL)"])
def test_an_axis_gives_its_unit_once(name):
    trial = pd.DataFrame({name: [0, 2, 4], "y": [4, 10, 16], "n": 20})
    fit = tl.fit_logistic(f"y ~ `{name}`", trial, trials="n")
    assert tl.plots.exposure_response(fit, unit="ng/mL").get_xlabel() == "Cmin (ng/mL)"
