"""Lesson 03: shift and stretch a set of predictions. Calibration moves, and the AUC does not."""

from functools import cache

import numpy as np

import tutorlib as tl
from tutorlib.explorers import Axis, Explorer, Scene, Slider, steps

MODEL = tl.LogisticModel("y ~ I((conc - 2) / 2)", beta=[0, np.log(4)])

PREDICTED, OBSERVED = Axis("Predicted probability", 0, 1), Axis("Observed proportion", 0, 1)
FALSE_RATE = Axis("Share of non-responders flagged", 0, 1)
TRUE_RATE = Axis("Share of responders flagged", 0, 1)


@cache
def cohort() -> tuple[np.ndarray, np.ndarray]:
    """The outcomes of the lesson's simulated validation cohort, and their predicted log odds."""
    rng = np.random.default_rng(1)
    people = MODEL.replace(beta=[-0.5, 0.8]).simulate({"conc": rng.uniform(0, 4, 2000)}, rng)
    return people["y"].to_numpy(), np.asarray(MODEL.linear_predictor(people))


def verdict(excess: float, slope: float) -> str:
    faults = []
    if abs(excess) > 0.02:
        faults.append(f"too {'high' if excess > 0 else 'low'} by {abs(excess):.2f} on average")
    if abs(np.log(slope)) > 0.12:
        faults.append("too extreme" if slope < 1 else "too timid")
    found = " and ".join(faults) or "close to the diagonal"
    return f"The predictions are {found}. Their order has not changed."


def draw(scene: Scene, shift: float, stretch: float) -> None:
    y, log_odds = cohort()
    predicted = tl.expit(shift + stretch * log_odds)
    found = tl.calibration(y, predicted, groups=5)
    x, observed, low, high = found.groups[
        ["predicted", "observed", "conf_low", "conf_high"]
    ].T.values
    intercept, slope = found.intercept.estimate, found.slope.estimate

    agreement = scene.panel(PREDICTED, OBSERVED, "Calibration: are they right?")
    agreement.curve([0, 1], [0, 1], "reference")
    span = np.linspace(predicted.min(), predicted.max(), 30)
    agreement.curve(span, tl.expit(intercept + slope * tl.logit(span)))
    agreement.segments(x, low, x, high, "observed", width=0.6)
    agreement.points(x, observed, radius=4)

    ranking = scene.panel(FALSE_RATE, TRUE_RATE, "Discrimination: are they in order?")
    rates = found.roc[["false_positive_rate", "true_positive_rate"]].to_numpy()[::25]
    ranking.curve([0, 1], [0, 1], "reference")
    ranking.curve(rates[:, 0], rates[:, 1], "alternative")

    scene.readout("Calibration intercept, at 0.5", f"{round(intercept, 2) + 0:.2f}", "fit")
    scene.readout("Calibration slope", f"{slope:.2f}", "fit")
    scene.readout("Brier score", f"{found.brier:.3f}")
    scene.readout("AUC", f"{found.auc:.3f}", "alternative")
    scene.note(verdict(predicted.mean() - y.mean(), slope))


EXPLORER = Explorer(
    draw,
    """A calibration plot beside an ROC curve, for one simulated cohort. Shifting or stretching the
    predicted log odds moves the points towards or away from the diagonal. The ROC curve and its
    area stay the same.""",
    shift=Slider("Add to the log odds", steps(-1.5, 1.5, 0.25), start=0, shown="{:.2f}"),
    stretch=Slider(
        "Multiply the log odds by", [*steps(0.2, 1, 0.1), 1.5, 2, 3], start=1, shown="{:.1f}"
    ),
)
