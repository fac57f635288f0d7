import pytest
from sharing import open_site


@pytest.fixture
def site(box):
    with open_site(box) as opened:
        yield opened
