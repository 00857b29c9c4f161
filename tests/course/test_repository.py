import pytest

from tutorlib.course.repository import Repository, checked_address
from tutorlib.errors import TutorlibError

URL = "https://github.com/owner/name"


def test_a_lesson_links_to_colab_binder_and_the_download():
    assert Repository(URL, "main").links("lessons/01-a.ipynb") == {
        "Open in Colab": "https://colab.research.google.com/github/owner/name/blob/main/"
        "lessons/01-a.ipynb",
        "Open in Binder": "https://mybinder.org/v2/gh/owner/name/main"
        "?urlpath=lab/tree/my-course/lessons/01-a.ipynb",
        "Download the course": f"{URL}/archive/main.zip",
    }


def test_other_pages_and_other_hosts_offer_only_the_course():
    assert list(Repository(URL, "main").links(None)) == ["Download the course"]
    elsewhere = checked_address("https://git.example.org/group/team/name.git")
    links = Repository(elsewhere, "main").links("lessons/01-a.ipynb")
    assert links == {"Download the course": "https://git.example.org/group/team/name"}


@pytest.mark.parametrize("url", [f"{URL}.git", f" {URL}/", "https://www.github.com/owner/name"])
def test_an_address_is_read_as_it_was_copied(url):
    assert checked_address(url) == URL


@pytest.mark.parametrize(
    "url",
    [
        "owner/name",
        f"{URL}/tree/main",
        URL.replace("//", "//me:secret@"),
        f'{URL}"><b>',
        "git@a:b/c",
    ],
)
def test_an_address_that_would_give_dead_links_or_publish_a_password_is_refused(url):
    with pytest.raises(TutorlibError, match="OWNER/NAME") as refusal:
        checked_address(url)
    assert "secret" not in str(refusal.value)
