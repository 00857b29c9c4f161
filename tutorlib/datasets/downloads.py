"""Find a public study's file: in TUTORLIB_DATA, in the cache, or else on the internet."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from tutorlib.errors import DataUnavailableError, TutorlibError, suggest

TIMEOUT_SECONDS = 10
RETRIES = 2  # at each address


@dataclass(frozen=True)
class Source:
    """A file, its fingerprint, and the addresses to try in turn."""

    file_name: str
    sha256: str
    addresses: tuple[str, ...]

    def matches(self, path: Path) -> bool:
        return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256


SOURCES = {
    "fda_qt_study": Source(
        "SCR-002.Clinical.Data.csv",
        "821e378357a19b96094854f2cbd3be626fdc30960537f2879d332c62f6b7554c",
        (
            "https://physionet.org/files/ecgrdvq/1.0.0/SCR-002.Clinical.Data.csv",
            "https://raw.githubusercontent.com/rstrotmann/cqtc/"
            "bb1e571e49154d082f048bd7f5298322dd3e2e60/data-raw/SCR-002.Clinical.Data.csv",
        ),
    ),
    "propofol": Source(
        "datainfo.mat",
        "ea8824f3ca9bd2eef0cdee3a7e1402dcc9e599f9688290cc382ae8e1a21f5608",
        (
            "https://raw.githubusercontent.com/JohannHM/"
            "A-SIMPLE-TUTORIAL-TO-START-WITH-FUNCTIONAL-NETWORKS./"
            "76689d4fb40f0f2f55745042c4505a8afde2d471/datainfo.mat",
        ),
    ),
}


def cache_folder() -> Path:
    """Where downloads are kept."""
    import pooch

    return Path(pooch.os_cache("tutorlib"))


def is_available(name: str) -> bool:
    """Whether a published study is on this computer. Never uses the network.

    name: "fda_qt_study" or "propofol".

    >>> tl.datasets.is_available("propofol")
    """
    if name not in SOURCES:
        raise TutorlibError(f"There is no dataset {name!r} to download. {suggest(name, SOURCES)}")
    return _local_copy(SOURCES[name]) is not None


def fetch(name: str) -> Path:
    """The path of a dataset's file, downloaded first if need be."""
    source = SOURCES[name]
    return _local_copy(source) or _download(source)


def _local_copy(source: Source) -> Path | None:
    folder = os.environ.get("TUTORLIB_DATA")
    if folder and (own := Path(folder).expanduser() / source.file_name).exists():
        if not source.matches(own):
            raise TutorlibError(
                f"{own} differs from the file that the course was checked against. Saving it from "
                f"a spreadsheet changes it. Download it afresh from {source.addresses[-1]}"
            )
        return own
    cached = cache_folder() / source.file_name
    return cached if source.matches(cached) else None


def _download(source: Source) -> Path:
    import pooch

    offline = os.environ.get("TUTORLIB_OFFLINE", "0") not in ("", "0")
    causes = dict.fromkeys(source.addresses, "not tried, since TUTORLIB_OFFLINE is set")
    for address in () if offline else source.addresses:
        store = pooch.Pooch(
            cache_folder(),
            base_url="",
            registry={source.file_name: source.sha256},
            urls={source.file_name: address},
            retry_if_failed=RETRIES,
        )
        try:
            downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
            return Path(store.fetch(source.file_name, downloader=downloader))
        except (OSError, ValueError) as error:
            causes[address] = _cause(error)
    addresses = "".join(f"\n  {address} ({cause})" for address, cause in causes.items())
    raise DataUnavailableError(
        f"{source.file_name} is not on this computer, and was not downloaded. Get it from"
        f"{addresses}\nand put it in {cache_folder()}, or in a folder named by the environment "
        "variable TUTORLIB_DATA."
    )


def _cause(error: OSError | ValueError) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"answered {response.status_code} {response.reason}"
    if isinstance(error, OSError):
        return error.strerror or f"failed with {type(error).__name__}"
    return "gave another file"
