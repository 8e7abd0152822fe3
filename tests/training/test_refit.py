from dataclasses import replace

import pytest
from support.examples import blobs

import tepal
from tepal.model.graph import Node
from tepal.search.fits import fit_all


@pytest.mark.parametrize("fault", ["Neg", "NoSuchOperator"])
def test_a_faulty_graph_evicts_only_its_own_member(monkeypatch, fault):
    def with_faulty_knn(context, candidates, requests):
        (fits,) = fit_all(context, candidates, requests)
        for index, result in fits.results.items():
            if candidates[index].family == "knn":
                graph, output = result.graph
                graph.nodes.append(Node(fault, [output], ["wrong"], {}))
                fits.results[index] = replace(result, graph=(graph, "wrong"))
        return [fits]

    monkeypatch.setattr("tepal.training.refit.fit_all", with_faulty_knn)
    models = ["lda", "qda", {"family": "knn", "settings": {"k": 9}}]
    run = tepal.compare(blobs(), "label", models=models, pick="voting")
    assert set(run.skipped) == {"knn"}
    assert {it["model"] for it in run.candidates if "failed" in it["status"]} == {"knn"}
    assert run.winner == "voting"
