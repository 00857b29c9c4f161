import functools
import hashlib
import http.server
import threading

import numpy as np
import pandas as pd
import pytest

import tutorlib as tl
from tutorlib.datasets import downloads
from tutorlib.errors import DataUnavailableError

CONTENT = b"a,b\n1,2\n"


@pytest.fixture
def offer(tmp_path, monkeypatch):
    """Serves two files locally. `offer(*names)` makes those the addresses of the dataset "toy"."""
    (tmp_path / "good.csv").write_bytes(CONTENT)
    (tmp_path / "changed.csv").write_bytes(b"a,b\n1,3\n")
    requests = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if self.path.startswith("/good.csv?busy=") and len(requests) <= int(self.path[-1]):
                self.send_error(503)
            else:
                super().do_GET()

    server = http.server.HTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)
    )
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for variable in ("TUTORLIB_DATA", "TUTORLIB_OFFLINE"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr("time.sleep", lambda _: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path / "cache")

    def offer(*names):
        addresses = tuple(f"http://127.0.0.1:{server.server_port}/{name}" for name in names)
        source = downloads.Source("toy.csv", hashlib.sha256(CONTENT).hexdigest(), addresses)
        monkeypatch.setattr(downloads, "SOURCES", {"toy": source})
        return requests

    yield offer
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("first", ["absent.csv", "changed.csv"])
def test_a_download_falls_back_to_the_second_address_and_is_kept(offer, first):
    requests = offer(first, "good.csv")
    assert not tl.datasets.is_available("toy")
    assert requests == []
    assert downloads.fetch("toy").read_bytes() == CONTENT
    assert downloads.fetch("toy").read_bytes() == CONTENT
    assert requests == [f"/{first}"] * 3 + ["/good.csv"]
    assert tl.datasets.is_available("toy")


def test_a_busy_server_is_asked_again(offer):
    requests = offer("good.csv?busy=2")
    assert downloads.fetch("toy").read_bytes() == CONTENT
    assert len(requests) == 3


def test_a_damaged_cache_is_replaced(offer):
    offer("good.csv")
    downloads.fetch("toy").write_bytes(b"cut sh")
    assert downloads.fetch("toy").read_bytes() == CONTENT


def test_a_failed_download_says_what_to_get_and_where_to_put_it(offer, tmp_path):
    offer("good.csv?busy=3", "absent.csv", "changed.csv")
    with pytest.raises(DataUnavailableError) as raised:
        downloads.fetch("toy")
    causes = ["=3 (answered 503", "/absent.csv (answered 404", "/changed.csv (gave another file)"]
    for part in ("toy.csv", *causes, str(tmp_path / "cache"), "TUTORLIB_DATA"):
        assert part in str(raised.value)


def test_no_request_is_made_offline_or_with_a_local_copy(offer, tmp_path, monkeypatch):
    requests = offer("good.csv")
    monkeypatch.setenv("TUTORLIB_OFFLINE", "1")
    with pytest.raises(DataUnavailableError, match="TUTORLIB_OFFLINE"):
        downloads.fetch("toy")
    monkeypatch.delenv("TUTORLIB_OFFLINE")
    monkeypatch.setenv("TUTORLIB_DATA", str(tmp_path))
    (tmp_path / "toy.csv").write_bytes(CONTENT)
    assert downloads.fetch("toy") == tmp_path / "toy.csv"
    (tmp_path / "toy.csv").write_bytes(b"edited")
    with pytest.raises(tl.TutorlibError, match="differs from"):
        downloads.fetch("toy")
    assert requests == []


def test_propofol_has_four_tests_of_twenty_subjects():
    if not tl.datasets.is_available("propofol"):
        pytest.skip("TUTORLIB_DATA does not have datainfo.mat")
    data = tl.datasets.propofol()
    assert data.groupby("subject").size().tolist() == [4] * 20
    assert data["misses"].between(0, 40).all()
    assert 0.5 < data["conc"].max() < 2


def test_migraine_counts_give_the_published_fit():
    table = tl.fit_logistic("y ~ dose", tl.datasets.migraine(), trials="n").tidy()
    np.testing.assert_allclose(table["estimate"], [-1.76653, 0.00626577], rtol=1e-5)
    np.testing.assert_allclose(table["std_error"], [0.146727, 0.00156408], rtol=1e-5)


def test_a_simulated_study_repeats_with_its_seed():
    first, second = (tl.datasets.simulate_qtc_study(6, rng=1) for _ in range(2))
    pd.testing.assert_frame_equal(first, second)
    assert len(first) == 6 * 3 * 10 * 3


@pytest.mark.parametrize(("design", "arms"), [("crossover", 3), ("parallel", 1)])
def test_a_simulated_study_has_the_exposure_and_effect_asked_for(design, arms):
    raw = tl.datasets.simulate_qtc_study(3000, design=design, cmax=5, slope=2, times=[1, 2], rng=2)
    assert set(raw.groupby("subject")["treatment"].nunique()) == {arms}
    raw["qtc"] = raw["qt"] / np.cbrt(raw["rr"] / 1000)
    top = raw.query("treatment == '400 mg' and time == 2")
    assert np.exp(np.log(top["conc"]).mean()) == pytest.approx(5, rel=0.03)
    means = raw.pivot_table("qtc", "treatment", "time")
    change = means[2] - means[-0.5]
    assert change["400 mg"] - change["Placebo"] == pytest.approx(2 * top["conc"].mean(), abs=1)
