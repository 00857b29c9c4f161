"""Random slopes, diagnostics and alternatives."""

from math import erfc, exp, sqrt

import numpy as np

import tutorlib as tl
from tutorlib.exercises import Choice, Function, Number, Open, Parts, Step, Wrong, define


@define(
    "A negative random slope",
    slope=[1.1, 0.9, 1.0, 1.3, 1.4, 1.5, 1.6, 1.8, 2.0],
    b1=[-0.7, -0.8, -0.6, -0.4, -0.3],
)
def negative_slope(slope: float, b1: float) -> Number:
    return Number(
        f"""The fixed slope is {slope} log-odds units per 100 mg, and one subject's random slope
        is ${b1}$. What is this subject's odds ratio for an extra 100 mg?""",
        exp(slope + b1),
        decimals=2,
        wrong=[
            Wrong(
                "Negative deviation read as a falling response",
                exp(b1),
                """You used the random slope alone, which makes the odds fall. It is only a
                departure from the fixed slope: add the two.""",
            ),
            Wrong(
                "Fixed slope taken as everyone's",
                exp(slope),
                "That is the typical subject's odds ratio. This subject is less sensitive.",
            ),
            Wrong(
                "Left on the log-odds scale",
                slope + b1,
                "That is the subject's slope. Exponentiate it.",
            ),
        ],
        hints=["Find the subject's own slope first.", r"The odds ratio is $\exp(\beta_1 + b_1)$."],
        solution=f"""The subject's own slope is ${slope} - {-b1} = {slope + b1:.1f}$. It is
        positive, so the odds ratio, $e^{{{slope + b1:.1f}}}$, is above 1: the response rises.""",
    )


@define(
    "Where do they cross?",
    intercepts=[(0.7, -0.2), (0.5, -0.3), (0.9, 0.2), (0.4, -0.6), (0.8, -0.4)],
    slopes=[(-0.4, 0.2), (-0.3, 0.2), (-0.1, 0.3), (-0.5, 0.3), (-0.6, 0.9)],
)
def crossing(intercepts: tuple[float, float], slopes: tuple[float, float], step: Step) -> Number:
    lead, gain = intercepts[0] - intercepts[1], slopes[1] - slopes[0]
    x = step(lead / gain)
    return Number(
        f"""Subject C has random effects $b_0 = {intercepts[0]}$ and $b_1 = {slopes[0]}$. Subject D
        has $b_0 = {intercepts[1]}$ and $b_1 = {slopes[1]}$. Slopes are per 100 mg. At what dose
        are the two equally likely to respond?""",
        100 * x,
        decimals=0,
        unit="mg",
        wrong=[
            Wrong("x given for the dose in mg", x, "That is $x$, in units of 100 mg."),
            Wrong(
                "Ratio upside down",
                100 * gain / lead,
                "Divide the gap to be closed by the rate at which it closes, not the reverse.",
            ),
            Wrong(
                "Compared with the typical subject",
                -100 * intercepts[0] / slopes[0],
                "That is where C crosses the typical subject. D has random effects too.",
            ),
        ],
        hints=[
            "Equal probabilities mean equal log odds. The fixed effects cancel.",
            "How far ahead does C start, and how much does D gain per 100 mg?",
        ],
        solution=f"""C starts {lead:.1f} ahead, and D gains {gain:.1f} per 100 mg. They meet at
        $x = {lead:.1f}/{gain:.1f}$, and the dose is 100 times that.""",
    )


@define("Write it: the gap between two subjects", b1=[-0.4, -0.6, -0.3], dose=[150, 50, 200])
def gap_function(b1: float, dose: int) -> Function:
    def probability_gap(first: np.ndarray, second: np.ndarray, dose: float) -> float:
        b0, b1 = np.transpose([first, second])
        p = tl.expit(-2 + b0 + (1.2 + b1) * dose / 100)
        return p[0] - p[1]

    return Function(
        r"""Write `probability_gap(first, second, dose)`: the first subject's probability minus the
        second's, at a dose in mg. Each subject is an array `[b0, b1]`. Use $\beta_0 = -2$ and
        $\beta_1 = 1.2$ per 100 mg.""",
        probability_gap,
        inputs=[([0.1, 0.4], [0.5, b1], dose), ([-0.6, 0.2], [0.3, -0.1], 75)],
        wrong=[
            Wrong(
                "Negative deviation read as a falling response",
                lambda a, b, dose: probability_gap(a - [0, 1.2], b - [0, 1.2], dose),
                "You used `b1` as the whole slope. Add the fixed slope to it.",
            ),
            Wrong(
                "Left on the log-odds scale",
                lambda a, b, dose: (a - b) @ [1, dose / 100],
                "That is the gap in log odds. Convert each subject's log odds, then subtract.",
            ),
            Wrong(
                "Dose in mg used for x",
                lambda a, b, dose: probability_gap(a, b, 100 * dose),
                "The dose arrives in mg. Divide it by 100.",
            ),
        ],
        hints=[
            "`first[0]` is the first subject's random intercept, and `first[1]` their slope.",
            "Find each subject's log odds, pass each through `tl.expit`, and subtract.",
        ],
        solution="""Convert each subject's log odds, then subtract. The fixed effects cancel from a
        gap in log odds, but not from a gap in probability.""",
    )


@define("A correlation at its limit", corr=["+1", "-1"], outcomes=["five", "four", "six", "three"])
def boundary(corr: str, outcomes: str) -> Choice:
    return Choice(
        f"""A study has {outcomes} binary outcomes for each subject. Its fit converges, and
        estimates the correlation between intercepts and slopes as ${corr}$, with a 95% interval
        from $-1$ to $+1$. What should the report say?""",
        "These data cannot tell how intercepts and slopes are related",
        wrong=[
            Wrong(
                "Boundary estimate read as a finding",
                "A subject's baseline tells you exactly how sensitive they are",
                "The interval covers every possible correlation, including zero.",
            ),
            Wrong(
                "More iterations taken as a cure",
                "The search stopped early, and needs more iterations",
                "The likelihood really is highest at the edge. More steps end in the same place.",
            ),
            Wrong(
                "Warning sign read as proof",
                "The subjects' random effects cannot be normally distributed",
                "Sparse studies often give such fits when the effects are exactly normal.",
            ),
        ],
        hints=["Look at the interval before the estimate."],
        solution="""The likelihood is nearly flat in the correlation, so chance decides where its
        highest point falls, and often that is an edge. Say so, and fit a simpler model too.""",
    )


@define(
    "Is the slope worth its parameters?",
    simple=[-231.4, -208.7, -219.2, -244.9, -252.3],
    gain=[1.3, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.1, 1.2, 1.4, 1.5, 1.6, 1.7, 1.8],
)
def worth_it(simple: float, gain: float) -> Parts:
    return Parts(
        f"""A random-intercept fit has 3 parameters and a log-likelihood of ${simple}$. Adding a
        correlated random slope makes it 5 parameters and ${simple + gain:.1f}$. AIC is twice the
        number of parameters minus twice the log-likelihood.""",
        Number(
            "What is the richer model's AIC minus the simpler model's?",
            4 - 2 * gain,
            decimals=1,
            wrong=[
                Wrong(
                    "Richer model thought always to win",
                    -2 * gain,
                    "You counted the better fit, but not the price of the extra parameters.",
                ),
                Wrong(
                    "Correlation not counted as a parameter",
                    2 - 2 * gain,
                    "The slope brings two parameters: its SD and its correlation.",
                ),
            ],
            hints=["Work out each AIC, and subtract."],
            solution=rf"The difference is $2 \times 2 - 2 \times {gain}$.",
        ),
        Choice(
            "What follows?",
            "These data give little support to a random slope",
            wrong=[
                Wrong(
                    "Richer model thought always to win",
                    "The richer model is better, as its likelihood is higher",
                    "Extra parameters never lower the maximum likelihood, even useless ones.",
                ),
                Wrong(
                    "Zero estimate read as no variance",
                    "All subjects are now known to have the same slope",
                    "A sparse study often misses slope differences that are really there.",
                ),
            ],
            hints=["A lower AIC is better. Is a lack of evidence the same as proof?"],
            solution="""AIC prefers the simpler model. That reflects how little these data say,
            and does not show that slopes are equal.""",
        ),
    )


@define(
    "A population average with no integral",
    eta=[-0.9, -1.4, -1.2, -0.7, 0.8, 1.1],
    sd=[0.75, 0.6, 1.2, 1.5, 2.0],
)
def probit_average(eta: float, sd: float, step: Step) -> Number:
    def normal(z: float) -> float:
        return erfc(-z / sqrt(2)) / 2

    z = step(eta / step(sqrt(1 + sd**2)), decimals=2)
    return Number(
        rf"""In a probit mixed model, the typical subject's linear predictor at one dose is
        $\eta = {eta}$, and subjects vary around it with SD $s = {sd}$. What is the
        population-average probability? Use a normal table, or `scipy.stats.norm.cdf`.""",
        normal(z),
        probability=True,
        wrong=[
            Wrong(
                "Zero effects taken as the average",
                normal(eta),
                "That is the typical subject. A probit curve bends too, so the average differs.",
            ),
            Wrong(
                "SDs added",
                normal(eta / (1 + sd)),
                "You divided by $1 + s$. Add the variances, and take the square root.",
            ),
            Wrong(
                "Linear predictor given for a probability",
                z,
                r"That is the rescaled linear predictor. Pass it through $\Phi$.",
            ),
        ],
        hints=[
            r"Averaging shrinks $\eta$ towards zero before $\Phi$ is applied.",
            r"The average is $\Phi(\eta / \sqrt{1 + s^2})$.",
        ],
        solution=rf"""${eta}/\sqrt{{1 + {sd}^2}} = {z:.3f}$, and the standard normal probability
        below that is {normal(z):.3f}.""",
    )


@define("Three times the highest dose")
def beyond_the_data() -> Open:
    return Open(
        """A model fitted to doses of up to 200 mg passes every check. It predicts that 99% of
        subjects respond at 600 mg, with a narrow interval. A colleague wants that figure in the
        development plan. What do you tell them?""",
        hints=["What would the data have looked like if the effect levelled off at 200 mg?"],
        solution="""The figure comes from extending a straight line, and the interval takes that
        line for granted. A drug whose effect levels off at 200 mg would have given the same data,
        so no check on them can tell the two apart. Report predictions within the doses studied.
        Anything higher is a scenario, which needs new data or pharmacological evidence.""",
    )
