"""Sets the course up and starts it. Needs nothing but Python 3.11 or later.

python course.py            open the lessons in JupyterLab
python course.py test       run the tests; with --quick, those that fit in about two minutes
python course.py lint       check the code's style and types
python course.py COMMAND    any other `tutorlib` command, such as book or slides
"""

import ast
import hashlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
PYTHON = ENVIRONMENT / SCRIPTS / ("python.exe" if os.name == "nt" else "python")
# Apart from the rest, so that JupyterLab never finds the test tools' extensions.
TOOLS = ENVIRONMENT / "test-tools"
# In each of those two folders: empty while an install runs, then a hash of what was installed.
STAMP = "course-stamp.txt"

PIP = [str(PYTHON), "-m", "pip", "--disable-pip-version-check"]
UV = "uv==0.14.0"  # installs the rest several times as fast as pip
# uv reads none of pip's settings, so it is given each by these variables.
UV_NAMES = {
    "index-url": ["UV_DEFAULT_INDEX"],
    "extra-index-url": ["UV_INDEX"],
    "find-links": ["UV_FIND_LINKS"],
    "trusted-host": ["UV_INSECURE_HOST"],
    "constraint": ["UV_CONSTRAINT"],
    "proxy": ["HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy"],
    "cert": ["SSL_CERT_FILE"],
    "timeout": ["UV_HTTP_TIMEOUT"],
    "default-timeout": ["UV_HTTP_TIMEOUT"],
}
# These have no bearing on which packages come, or from where.
HARMLESS = {
    "break-system-packages",
    "cache-dir",
    "config-file",
    "disable-pip-version-check",
    "no-cache-dir",
    "progress-bar",
    "require-virtualenv",
    "retries",
    "root-user-action",
}


def fingerprint(*names: str) -> str:
    """Changes with these files, and when the folder moves, which breaks an environment."""
    contents = b"".join((ROOT / name).read_bytes() for name in names)
    return hashlib.sha256(contents + os.fsencode(ROOT)).hexdigest()


def stamp_of(folder: Path) -> "str | None":
    return (folder / STAMP).read_text() if (folder / STAMP).exists() else None


def pip_settings() -> "dict[str, str]":
    """Those that apply to `pip install`, from all of pip's files and variables."""
    lines = subprocess.check_output([*PIP, "config", "list"], text=True).splitlines()
    return {
        name.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")  # each overrides those before it
        for name, _, value in (line.partition("=") for line in lines)
        if name.startswith(section)
    }


def uv_variables() -> "dict[str, str] | None":
    """Those that make uv look where pip does and nowhere else. None if it cannot be made to."""
    settings = {name: value for name, value in pip_settings().items() if name not in HARMLESS}
    if not settings.keys() <= UV_NAMES.keys():
        return None
    variables = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("UV_") or name == "UV_CACHE_DIR"
    }
    variables.update(UV_NO_CONFIG="1", UV_SYSTEM_CERTS="1", UV_INDEX_STRATEGY="unsafe-best-match")
    for name, value in settings.items():
        separator = "," if name == "find-links" else " "
        variables.update(dict.fromkeys(UV_NAMES[name], separator.join(value.split())))
    return variables


def install(*arguments: str) -> None:
    """With uv, unless it cannot follow pip's settings, cannot be had, or fails."""
    pip = [*PIP, "install", "--quiet", "--no-compile", "--no-warn-script-location"]
    uv = [str(PYTHON), "-m", "uv", "pip", "install", "--quiet", f"--python={PYTHON}"]
    uv.append("--link-mode=copy")  # OneDrive's folders refuse hard links
    if variables := uv_variables():
        get_uv = [*pip, "--only-binary=uv", "--retries=0", UV]
        if not subprocess.run(get_uv, cwd=ROOT, capture_output=True).returncode:
            if not subprocess.run([*uv, *arguments], cwd=ROOT, env=variables).returncode:
                return
            print("Trying again with pip, which is slower.", flush=True)
    subprocess.run([*pip, *arguments], cwd=ROOT, check=True)


def install_course() -> None:
    wanted, found = fingerprint("requirements.txt", "pyproject.toml"), stamp_of(ENVIRONMENT)
    if found == wanted and PYTHON.exists():
        return
    print("Installing the course in .venv. This happens once, and needs about 700 MB.", flush=True)
    # An interrupted install can leave half a package, which pip would take for a whole one.
    if found == "" or (found and not PYTHON.exists()):
        venv.EnvBuilder(clear=True).ensure_directories(ENVIRONMENT)
    ENVIRONMENT.mkdir(exist_ok=True)
    (ENVIRONMENT / STAMP).write_text("")
    if not found or not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    install("-r", "requirements.txt", "-e", ".")
    (ENVIRONMENT / STAMP).write_text(wanted)


def install_tools() -> None:
    wanted = fingerprint("requirements.txt", "tests/requirements.txt")
    if stamp_of(TOOLS) != wanted:
        print("Installing the test tools.", flush=True)
        if TOOLS.exists():
            shutil.rmtree(TOOLS)
        install("--prefix", str(TOOLS), "-r", "tests/requirements.txt")
        (TOOLS / STAMP).write_text(wanted)


def set_up_notebook_diffs() -> None:
    """Have git show this clone's notebooks as text. See .gitattributes."""
    if not ((ROOT / ".git").exists() and shutil.which("git")):
        return
    find = ["git", "rev-parse", "--git-common-dir"]
    found = subprocess.run(find, cwd=ROOT, stdout=subprocess.PIPE)
    if found.returncode:  # git has said why, and the tests do not need it
        return
    # A copy in git's own folder works whichever commit is checked out, and runs no code from it.
    script = ROOT / "tutorlib" / "course" / "notebook_text.py"
    shutil.copy(script, ROOT / os.fsdecode(found.stdout.strip()))
    command = f'{shlex.quote(sys.executable)} -I "$({shlex.join(find)})/{script.name}"'
    subprocess.run(["git", "config", "--local", "diff.notebook.textconv", command], cwd=ROOT)


def run(command: "list[str]", for_developers: bool) -> int:
    """Run a module in the environment."""
    variables = dict(os.environ)
    path = [str(PYTHON.parent), variables.get("PATH", "")]
    if for_developers:
        path.insert(1, str(TOOLS / SCRIPTS))
        variables["PYTHONPATH"] = os.pathsep.join(map(str, TOOLS.rglob("site-packages")))
        variables.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")  # tests fill the cores
    variables["PATH"] = os.pathsep.join(path)
    folder = ROOT if for_developers else None
    return subprocess.run([str(PYTHON), "-m", *command], cwd=folder, env=variables).returncode


def commands_for(arguments: "list[str]") -> "list[list[str]]":
    if arguments[:1] == ["test"]:
        return [["pytest", "-n", "auto", "--maxprocesses=4", "--dist=loadfile", *arguments[1:]]]
    if arguments[:1] == ["lint"]:
        return [["ruff", "check"], ["ruff", "format", "--check"], ["mypy"]]
    if arguments in ([], ["--no-launch"]):
        return [["tutorlib", "start", str(ROOT / "my-course"), *arguments]]
    return [["tutorlib", *arguments]]


def main(arguments: "list[str]") -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("The course needs Python 3.11 or later: see https://www.python.org/downloads/")
    for_developers = arguments[:1] in (["test"], ["lint"])
    try:
        install_course()
        if for_developers:
            install_tools()
            set_up_notebook_diffs()
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"Set-up failed: {error}\nMend the cause shown above, then run this again.")
    except KeyboardInterrupt:
        sys.exit("Set-up was interrupted. Run this again to finish it.")
    # Ctrl+C is for the command, which may ask before it stops.
    signal.signal(signal.SIGINT, lambda *_: None)
    statuses = [run(command, for_developers) for command in commands_for(arguments)]
    return next(filter(None, statuses), 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
