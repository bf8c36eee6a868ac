import pytest

from support.compressors import EXTENSIONS, module_of


@pytest.fixture(params=EXTENSIONS)
def compression(request):
    """Runs a test once for each compressor that is installed."""
    module_of(request.param)
    return request.param
