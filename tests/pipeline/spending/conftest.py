import pytest

from tests.loopback import Loopback
from tests.pipeline.spending.project import Project, reply_to


@pytest.fixture
def server():
    with Loopback() as server:
        server.respond = reply_to
        yield server


@pytest.fixture
def project(tmp_path, server):
    project = Project(tmp_path, server)
    yield project
    if project.process:
        project.process.kill()
