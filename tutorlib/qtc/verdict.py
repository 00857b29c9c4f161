"""What the analysis of a QT study concludes."""

from dataclasses import dataclass

from tutorlib.results import ShownAsSummary, Summary, number

THRESHOLD = 10.0  # ms
SENSITIVITY = 5.0  # ms: what a positive control must be shown to exceed


@dataclass(frozen=True, repr=False)
class AssaySensitivity(ShownAsSummary):
    """Whether the study found the effect of its positive control, and so could find one.

    shown: True if it did.
    estimate: the control's placebo-corrected change in QTc, in ms.
    conf_low, conf_high: a limit of its confidence interval.
    reason: the numbers behind the decision, in words.
    """

    shown: bool
    estimate: float
    conf_low: float
    conf_high: float
    reason: str

    @property
    def headline(self) -> str:
        """The decision, in one line."""
        return f"Assay sensitivity is {'' if self.shown else 'not '}shown."

    def summary(self) -> Summary:
        return Summary(self.headline, (self.reason,))


@dataclass(frozen=True, repr=False)
class Verdict(ShownAsSummary):
    """Whether the upper confidence limit of the effect is below the threshold, and trusted.

    objections: reasons why a limit below the threshold does not exclude it.
    cautions: things to weigh, which leave the decision as it is.
    basis: the treatments, subjects and Cmax behind it, and what was left out.
    assumptions: what the values cannot show, and a pass takes on trust.
    shape: the model's, "linear" or "emax".
    conc: the concentration at which the effect was judged, or NaN in an analysis by time.
    where: that place, in words.
    estimate: the placebo-corrected change in QTc there, in ms.
    conf_low, conf_high: a limit of its confidence interval.
    confidence_level: the level of that interval, which is two-sided.
    threshold: the effect to exclude, in ms.
    """

    conc: float
    estimate: float
    conf_low: float
    conf_high: float
    confidence_level: float
    threshold: float
    where: str
    cautions: tuple[str, ...]
    objections: tuple[str, ...]
    basis: tuple[str, ...]
    assumptions: tuple[str, ...] = ()
    shape: str = "linear"

    @property
    def excluded(self) -> bool:
        """True if an effect as large as the threshold is excluded."""
        return bool(self.conf_high < self.threshold) and not self.objections

    @property
    def headline(self) -> str:
        """The decision, in one line."""
        by = " by the Emax model" * (self.shape == "emax")
        return f"An effect of {self.threshold:g} ms is {'not ' * (not self.excluded)}excluded{by}."

    @property
    def reason(self) -> str:
        """The numbers behind the decision, in words."""
        text = (
            f"At {self.where}, the placebo-corrected change in QTc is "
            f"{in_words(self.estimate, self.conf_low, self.conf_high, self.confidence_level)}."
        )
        if self.conf_low > self.threshold:
            return f"{text} The whole interval lies above {self.threshold:g} ms."
        if not self.conf_high < self.threshold:
            return f"{text} The upper limit is not below {self.threshold:g} ms."
        ending = ", but that does not settle it." if self.objections else "."
        just = "just " * (number(self.conf_high) == number(self.threshold))
        return f"{text} The upper limit is {just}below {self.threshold:g} ms{ending}"

    @property
    def lines(self) -> tuple[str, ...]:
        """Everything under the headline."""
        trusted = [f"It assumes that {'; and that '.join(self.assumptions)}."]
        trusted *= self.excluded and bool(self.assumptions)
        return (self.reason, *self.objections, *self.cautions, *self.basis, *trusted)

    def summary(self) -> Summary:
        return Summary(self.headline, self.lines)


def in_words(estimate: float, low: float, high: float, level: float) -> str:
    return f"{number(estimate)} ms ({level * 100:.3g}% interval {number(low)} to {number(high)})"


def of_control(control: AssaySensitivity | None, shown: bool) -> tuple[str, ...]:
    """The control's result for a verdict, if it has one and it is of this kind."""
    return (f"{control.headline} {control.reason}",) if control and control.shown == shown else ()
