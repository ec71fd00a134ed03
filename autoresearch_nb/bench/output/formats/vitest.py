"""vitest bench: --outputJson up to version 4, and --reporter=json from version 5"""

from typing import Any

from .suite import Row


def read(document: dict[str, Any]) -> list[Row]:
    return _of_tests(document) if "testResults" in document else _of_files(document)


def _of_files(document: dict[str, Any]) -> list[Row]:
    return [
        Row(
            each["name"],
            each.get("median", each.get("mean", 0)) / 1000,
            full_name=f"{group['fullName']} > {each['name']}",
            failure="" if "mean" in each else "it has no result",
        )
        for file in document["files"]
        for group in file["groups"]
        for each in group["benchmarks"]
    ]


def _of_tests(document: dict[str, Any]) -> list[Row]:
    return [
        Row(
            task["name"],
            task["latency"]["p50"] / 1000,
            full_name=f"{group['name']} > {task['name']}",
        )
        for file in document["testResults"]
        for test in file["assertionResults"]
        for group in test["benchmarks"]
        for task in group["tasks"]
        if not task.get("fromStore")  # an earlier run's result
    ]
