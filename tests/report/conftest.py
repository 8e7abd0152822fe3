import pytest


@pytest.fixture(autouse=True, scope="module")
def faults_are_raised():
    """Otherwise a section that fails is replaced by a notice."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TEPAL_DEBUG", "1")
        yield
