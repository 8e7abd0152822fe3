import pytest
from support.examples import contents

import tepal


def test_an_earlier_run_is_replaced_only_on_request_and_other_files_stay(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    run = tepal.compare(models=["lda"], out=tmp_path)
    with pytest.raises(tepal.InputError, match="overwrite=True"):
        run.save(tmp_path)
    tepal.explore(out=tmp_path, overwrite=True)
    assert set(contents(tmp_path)) == {"notes.txt", "report.html", "result.json", "record.zip"}


def test_a_file_that_tepal_did_not_write_is_never_replaced(tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(tepal.InputError, match="did not write"):
        tepal.compare(out=tmp_path, overwrite=True)
    assert contents(tmp_path) == {"report.html": b"mine"}


def test_a_failure_while_writing_leaves_the_earlier_run_whole(tmp_path, monkeypatch):
    run = tepal.compare(models=["lda"], out=tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr("tepal.store.tables._out_of_fold", lambda run: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run.save(tmp_path, overwrite=True)
    assert contents(tmp_path) == before
