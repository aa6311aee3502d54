"""Guards the quality of search and answers. Raise a floor when its figure has risen."""

from tests.evaluation.suites import evaluate_here

FLOORS = {"ndcg_at_5": 0.93, "answered": 0.93, "off_topic_declined": 0.8, "right": 0.76}


def test_quality_on_the_workplace_suite(store, settings):
    settings.LIMITS_ON = False
    report = evaluate_here("workplace")
    figures = report["overall"] | {"off_topic_declined": report["by_tag"]["off-topic"]["declined"]}
    measured = {name: figures[name]["value"] for name in FLOORS}
    wrong = [case["question"] for case in report["cases"] if not case["scores"]["right"]]
    assert all(measured[name] >= floor for name, floor in FLOORS.items()), f"{measured}\n{wrong}"
    assert not report["not_indexed"] and "failed" not in report["outcomes"]
