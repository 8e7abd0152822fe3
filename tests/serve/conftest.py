import pytest
from support.servers import odd_table, serving

import tepal


@pytest.fixture(scope="session")
def iris_file(tmp_path_factory):
    return tepal.compare(models="lda", effort="quick").model.save(tmp_path_factory.mktemp("iris"))


@pytest.fixture(scope="session")
def odd_file(tmp_path_factory):
    run = tepal.compare(odd_table(), "grade / batch", models="lda", effort="quick")
    return run.model.save(tmp_path_factory.mktemp("odd"))


@pytest.fixture(scope="package")
def iris(iris_file):
    with serving(iris_file) as server:
        yield server


@pytest.fixture(scope="package")
def odd(odd_file):
    with serving(odd_file) as server:
        yield server
