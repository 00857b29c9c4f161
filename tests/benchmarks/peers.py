"""tutorlib beside its peers, on one thread, from formula and DataFrame to estimates and errors.

    pip install glmm mixedlm firthmodels statsmodels
    python tests/benchmarks/peers.py [--only TEXT] [--save]

Every peer is optional, and lme4, nls and DoseFinding join in where Rscript has them. A time is the
median of several interleaved runs after a warm-up. `--save` redraws the plot on the speed page.
"""

import os

for variable in ("OMP", "OPENBLAS", "MKL", "RAYON", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"
os.environ["TQDM_DISABLE"] = "1"

import argparse  # noqa: E402
import statistics  # noqa: E402
import sys  # noqa: E402
import time  # noqa: E402
import warnings  # noqa: E402
from pathlib import Path  # noqa: E402

import numpy as np  # noqa: E402
from peer_tasks import IN_R, TASKS, Unavailable  # noqa: E402

import tutorlib as tl  # noqa: E402

PLOT = Path(__file__).parents[2] / "book" / "images" / "speed.png"
SECONDS_PER_TOOL = 3
MOST_RUNS = 25


def timed(run):
    start = time.process_time()
    with warnings.catch_warnings(record=True):  # statsmodels turns its own back on
        answer = run()
    own_clock = answer[2] if len(answer) > 2 else None  # R times itself, without its start-up
    return own_clock or time.process_time() - start, answer


def race(runners):
    """Each tool's median time and its answer. The tools take turns, so that drift is shared."""
    times, answers = {}, {}
    for name, run in runners.items():
        try:
            seconds, answers[name] = timed(run)
        except (ImportError, Unavailable):
            continue
        slow = seconds > 3 * SECONDS_PER_TOOL or name in IN_R
        times[name] = [seconds] if slow else []
    for _ in range(MOST_RUNS):
        for name, taken in times.items():
            if sum(taken) < SECONDS_PER_TOOL and name not in IN_R:
                taken.append(timed(runners[name])[0])
    return {name: statistics.median(taken) for name, taken in times.items()}, answers


def disagreement(ours, theirs):
    """The largest gaps: estimates in standard errors, and standard errors as a share."""
    estimate, error = np.asarray(ours[0]), np.asarray(ours[1])
    return np.max(np.abs(theirs[0] - estimate) / error), np.max(np.abs(theirs[1] / error - 1))


def draw(results):
    rows = results[::-1]
    fig, ax = tl.plots.figure(size=(7, 5), xlabel="Times as fast as the fastest peer")
    ratios, position = [row["ratio"] for row in rows], np.arange(len(rows))
    ax.bar_label(ax.barh(position, ratios, color=tl.plots.colour("fit")), fmt="%.1f", padding=3)
    ax.axvline(1, color=tl.plots.colour("highlight"))
    ax.set(yticks=position, yticklabels=[row["name"] for row in rows], xlim=(0, 1.15 * max(ratios)))
    PLOT.write_bytes(tl.plots.png(fig))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the tasks whose name has this text")
    parser.add_argument("--peers", nargs="*", help="run only these peers")
    parser.add_argument("--save", action="store_true")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    results, agreed = [], True
    for task in (task for task in TASKS if args.only.lower() in task.name.lower()):
        runners = task.runners()
        wanted = runners if args.peers is None else ["tutorlib", *args.peers]
        times, answers = race({name: run for name, run in runners.items() if name in wanted})
        mine = times.pop("tutorlib")
        print(f"{task.name}: tutorlib {1000 * mine:.2f} ms", flush=True)
        for name, seconds in sorted(times.items(), key=lambda item: item[1]):
            gaps = disagreement(answers["tutorlib"], answers[name])
            agrees = gaps[0] < task.tolerance[0] and gaps[1] < task.tolerance[1]
            agreed &= agrees or seconds > min(times.values())
            print(
                f"    {name:12}{1000 * seconds:10.2f} ms {seconds / mine:7.2f}x   estimates within "
                f"{gaps[0]:.0e} SE, SEs within {gaps[1]:.2%}{'' if agrees else '   DIFFERS'}"
            )
        if times:
            ratio = min(times.values()) / mine
            results.append({"name": task.name, "ratio": ratio, "goal": task.goal})
            print(f"    goal {task.goal}x: {'met' if ratio >= task.goal else 'MISSED'}")
    if args.save:
        draw(results)
    return 0 if agreed else "A fastest peer's answer differs from ours."


if __name__ == "__main__":
    sys.exit(main())
