import signal

import pytest

import tercel

pytest.register_assert_rewrite("support")

from support.formats import FORMATS  # noqa: E402


def pytest_configure():
    # A job in the background of a script inherits an ignored SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_report_header():
    return f"tercel: {tercel.build_info()}"


@pytest.fixture(params=FORMATS, ids=lambda fmt: fmt.name)
def fmt(request):
    """Runs a test once for each format."""
    return request.param


@pytest.fixture
def msgspec():
    return pytest.importorskip("msgspec")
