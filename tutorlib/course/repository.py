"""Where a published course lives: how to install from there, and links that run a lesson."""

import re
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from tutorlib.errors import TutorlibError

# Each lesson has a cell with this text, since a notebook cannot know which fork it lies in.
ANY_REPOSITORY = "git+ADDRESS` in a new cell, with the address of the course's repository."
HOW_TO_INSTALL = (
    f"Where `tutorlib` is missing, as in Colab, first run `%pip install {ANY_REPOSITORY}"
)
ADDRESS = re.compile(r"https://[\w.:-]+(/[\w.~-]+){2,}")


@dataclass(frozen=True)
class Repository:
    url: str
    branch: str

    def name_in(self, text: str) -> str:
        """`text`, with this repository's address in its advice on installing."""
        return text.replace(ANY_REPOSITORY, f"git+{self.url}@{quote(self.branch)}` in a new cell.")

    def links(self, lesson: str | None) -> dict[str, str]:
        """By their words. `lesson` is the path of the page's notebook here, if it is a lesson's."""
        parts, branch = urlsplit(self.url), quote(self.branch, safe="")
        if parts.hostname != "github.com":  # Colab reads from no other host
            return {"Download the course": self.url}
        download = {"Download the course": f"{self.url}/archive/{quote(self.branch)}.zip"}
        if lesson is None:
            return download
        colab = (
            f"https://colab.research.google.com/github{parts.path}/blob/{branch}/{quote(lesson)}"
        )
        copy = quote(f"lab/tree/my-course/{lesson}")  # which .binder/postBuild makes
        binder = f"https://mybinder.org/v2/gh{parts.path}/{branch}?urlpath={copy}"
        return {"Open in Colab": colab, "Open in Binder": binder} | download


def checked_address(url: str) -> str:
    """It is published, so it must hold no password, and it must lead to the repository itself."""
    url = url.strip().rstrip("/").removesuffix(".git").replace("//www.github.com", "//github.com")
    if not ADDRESS.fullmatch(url) or (url.startswith("https://github.com/") and url.count("/") > 4):
        raise TutorlibError(
            "Give the repository's address as https://github.com/OWNER/NAME, with no user name, "
            "password, branch or folder."
        )
    return url
