"""The exposure at which a model with given parameters reaches a target."""

import numpy as np
import pytest

import tutorlib as tl


@pytest.mark.parametrize("unit", [1e-9, 1, 1e7])
def test_the_exposure_has_its_closed_form_in_any_units(unit):
    line = tl.LogisticModel("y ~ x + age", [-3, 0.5 / unit, 0.02])
    assert line.exposure_for(0.8, age=50) / unit == pytest.approx((np.log(4) + 2) / 0.5)
    assert line.exposure_for(0.05, "x", age=50) / unit == pytest.approx((2 - np.log(19)) / 0.5)
    curve = tl.LinearModel("y ~ emax(x)", [1, 10, np.log(15 * unit)], sigma=1)
    assert curve.exposure_for(9) / unit == pytest.approx(60)
    assert curve.exposure_for(1) == 0
    log = tl.LinearMixedModel("y ~ log(x) + (1 | id)", [0, 2], [1], sigma=1)
    assert log.exposure_for(2 * np.log(unit)) / unit == pytest.approx(1)


def test_a_mixed_model_solves_the_populations_curve():
    model = tl.BinaryMixedModel("y ~ x + (1 + x | id)", [-2, 1.2], [1.5, 0.4], link="probit")
    x = model.exposure_for(0.2)
    assert model.population(x=x) == pytest.approx(0.2)
    assert model.typical(x=x) < 0.1


@pytest.mark.parametrize("term", ["x", "bs(x, df=4)", "sqrt(x)"])
def test_a_fits_model_agrees_with_the_fit(term):
    design = {"x": np.linspace(3, 8, 400)}
    data = tl.LogisticModel("y ~ x", [-5, 1]).simulate(design, rng=1, trials=50)
    fit = tl.fit_logistic(f"y ~ {term}", data, trials=50)
    assert fit.model.exposure_for(0.6) == pytest.approx(fit.exposure_for(0.6).estimate)


def test_refusals_name_their_cause():
    hump = tl.LinearModel("y ~ x + I(x^2) + w", [0, 4, -1, 1], sigma=1)
    assert hump.exposure_for(-5, w=0) == pytest.approx(5)
    for arguments, others, cause in [
        ((3,), {"w": 0}, "more than once"),
        ((5,), {"w": 0}, "nowhere"),
        ((3,), {}, "Name the exposure"),
        ((3, "x"), {}, "w"),
        ((3, "x"), {"w": "high"}, "should hold numbers"),
        ((3, "x"), {"w": 0, "z": 1}, "no predictor 'z'"),
    ]:
        with pytest.raises(tl.TutorlibError, match=cause):
            hump.exposure_for(*arguments, **others)
