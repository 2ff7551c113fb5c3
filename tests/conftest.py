import json
import os

import pytest
from hypothesis import settings

os.environ["QUADWATCH_PRIVACY_KEY"] = "t" * 32  # or a run would make one in the home folder

settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
settings.load_profile("repeatable")


@pytest.fixture(scope="session")
def city_posts(tmp_path_factory):
    """The posts of a small simulated city, as dicts in order of time. Do not change them."""
    from quadwatch.jobs.simulate import POSTS_FILE, write_city
    from quadwatch.models.simulation import City

    folder = tmp_path_factory.mktemp("city")
    write_city(City(posts=5000, hours=14, events=12, seed=3), folder)
    return [json.loads(line) for line in (folder / POSTS_FILE).read_bytes().splitlines()]


@pytest.fixture(scope="session")
def broker():
    """A real Kafka broker at `.address`. A test that calls `.kill()` must call `.start()` again."""
    from quadwatch.jobs.broker import local_broker

    with local_broker() as running:
        yield running
