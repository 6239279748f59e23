import pytest
from starlette.testclient import TestClient

from explain_eval.errors import UserError
from explain_eval.report.server import listen, review_app
from explain_eval.warehouse.store import Store
from explain_eval.warehouse.tables.reviews import REVIEWS
from tests.report.homes import HOSTILE, two_models, visible_text

ORIGIN = "http://127.0.0.1:8377"
REVIEW = {
    "review_id": "a",
    "reviewer": "ada",
    "run_id": "run-1",
    "call_id": "run-1-2",
    "passed": True,
    "note": HOSTILE,
}


def client_of(home):
    return TestClient(review_app(home, "ada"), base_url=ORIGIN)


def post(home, body=REVIEW, **headers):
    return client_of(home).post("/api/reviews", json=body, headers={"origin": ORIGIN} | headers)


@pytest.fixture(scope="module")
def unreviewed(tmp_path_factory):
    home = two_models(tmp_path_factory.mktemp("home"))
    yield home
    assert Store(home).read(REVIEWS).num_rows == 0


def test_a_review_is_there_after_a_restart_and_a_retry_adds_nothing(tmp_path):
    assert post(two_models(tmp_path)).status_code == 204
    restarted = client_of(tmp_path)
    assert post(tmp_path).status_code == 204
    [reply] = restarted.get("/api/history").json()
    [review] = reply["history"]
    assert (review["reviewer"], review["passed"], review["note"]) == ("ada", True, HOSTILE)
    figures = restarted.get("/api/figures").text
    assert "Fails upheld 0.0% 0.0% to 79.3% 0 upheld, 1 overruled" in visible_text(figures)
    assert "<script" not in figures


@pytest.mark.parametrize("origin", ["http://other.example", "http://127.0.0.1:9", "null", ""])
def test_a_write_from_another_origin_is_refused(unreviewed, origin):
    assert post(unreviewed, origin=origin).status_code == 403


def test_a_write_with_no_origin_is_refused(unreviewed):
    assert client_of(unreviewed).post("/api/reviews", json=REVIEW).status_code == 403


@pytest.mark.parametrize("host", ["other.example:8377", "127.0.0.1.other.example", "localhost.other.example"])
def test_a_request_for_another_host_is_refused(unreviewed, host):
    assert client_of(unreviewed).get("/", headers={"host": host}).status_code == 400
    assert post(unreviewed, host=host, origin=f"http://{host}").status_code == 400


@pytest.mark.parametrize(
    ("change", "status", "named"),
    [
        ({"quality": 6}, 422, "quality"),
        ({"reviewer": " "}, 422, "reviewer"),
        ({"passed": "yes"}, 422, "passed"),
        ({"note": "x" * 100_001}, 422, "note"),
        ({"source": "queue"}, 422, "source"),
        ({"note": "x" * 3_000_000}, 413, ""),
        ({"call_id": "run-2-2"}, 409, "not graded in that run"),
    ],
)
def test_a_bad_review_is_refused_with_the_cause(unreviewed, change, status, named):
    response = post(unreviewed, REVIEW | change)
    assert response.status_code == status
    assert named in response.text


def test_the_page_has_controls_and_cannot_be_framed(unreviewed):
    response = client_of(unreviewed).get("/", headers={"host": "localhost:8377"})
    assert 'id="review-form"' in response.text
    assert response.headers["content-security-policy"] == "frame-ancestors 'none'"


def test_what_is_not_there_is_said_to_be_so(unreviewed):
    client = client_of(unreviewed)
    assert client.get("/api/case", params={"run": "run-1", "case": "' OR 1=1"}).json() == []
    queue = client.post("/api/queue", json={"run_id": "gone", "reviewer": "ada"}, headers={"origin": ORIGIN})
    assert (queue.status_code, "is not here" in queue.text) == (409, True)


def test_it_listens_on_loopback_and_a_taken_port_names_the_remedy():
    with listen(0) as taken:
        address, port = taken.getsockname()
        assert address == "127.0.0.1"
        with pytest.raises(UserError, match="--port"):
            listen(port)
