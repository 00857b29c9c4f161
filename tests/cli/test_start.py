"""Needs no browser, so that it runs on every system."""

from urllib.request import ProxyHandler, build_opener

import pytest


@pytest.mark.slow
def test_jupyterlab_serves_the_first_lesson(started_lab):
    def get(path):
        address = f"{started_lab.url}/{path}?token={started_lab.token}"
        with build_opener(ProxyHandler({})).open(address) as response:
            return response.read().decode()

    assert "@jupyter-widgets/jupyterlab-manager" in get("lab")
    assert "# 01 · " in get("files/lessons/1-logistic/01-binary-response.ipynb")
