"""JUnit XML, as each test's outcome by name."""

from goalloop.formats.text import Document, UnreadableError


def is_junit(document: Document) -> bool:
    head = "\n".join(document.lines[:50])[:5000].lstrip()
    return head.startswith("<") and "<testsuite" in head


def read_junit(document: Document) -> list[tuple[str, str]]:
    """Each test's name, with `passed`, `failed` or `skipped`."""
    from xml.etree.ElementTree import ParseError, fromstring

    from junitparser import TestCase

    if "<!ENTITY" in document.text:
        raise UnreadableError(document.at(0), "This XML defines entities.", "Attach the runner's own JUnit file.")
    try:
        top = fromstring(document.text.lstrip())
    except ParseError as problem:
        at = document.at(problem.position[0] - 1)
        raise UnreadableError(at, "This is not well-formed XML.", "Attach the runner's whole JUnit file.") from None
    tests = []
    for element in top.iter("testcase"):
        case = TestCase.fromelem(element)  # type: ignore[no-untyped-call]
        outcome = "passed" if case.is_passed else "skipped" if case.is_skipped and len(case.result) == 1 else "failed"
        tests.append((f"{case.classname or ''}::{case.name or ''}".strip(":"), outcome))
    # A suite can fail with no test to blame, as when it could not be collected.
    failing = (
        suite
        for suite in top.iter("testsuite")
        if any(suite.get(name, "0") not in ("0", "") for name in ("errors", "failures"))
    )
    if (suite := next(failing, None)) is not None and not any(outcome == "failed" for _, outcome in tests):
        tests.append((suite.get("name", ""), "failed"))
    return tests
