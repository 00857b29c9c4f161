"""Time the commands whose names have these words: python tests/benchmarks/commands.py [WORD ...]"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

LESSON = next(Path(__file__).resolve().parents[2].glob("lessons/*/02-*.ipynb"))
PYTHON = {
    "import tutorlib": "import tutorlib",
    "import, and a first fit": "import tutorlib as tl; "
    "tl.fit_logistic('y ~ x', {'x': [0, 1], 'y': [4, 9]}, trials=20).tidy()",
}
STEPS = {
    "start, first time": ["start", "--no-launch"],
    "start, again": ["start", "--no-launch"],
    "check, running one lesson": ["check", str(LESSON)],
    "book, running every lesson": ["book", "--no-launch"],
    "book, again": ["book", "--no-launch"],
    "slides, after the book": ["slides", "--no-launch"],
}

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        runs = {name: ["-c", code] for name, code in PYTHON.items()}
        runs |= {name: ["-m", "tutorlib", *arguments] for name, arguments in STEPS.items()}
        for name, arguments in runs.items():
            if not any(word in name for word in sys.argv[1:] or [""]):
                continue
            began = time.perf_counter()
            subprocess.run(
                [sys.executable, *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL
            )
            print(f"{name:28} {time.perf_counter() - began:7.2f} s")
