"""Reads test runners' own summaries, to tell a pass from a run of nothing."""

import re


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.M)


# Each match adds its first group to the tests that ran, or 1 if it has none.
_RAN = (
    _pattern(r"^=* ?(?:\d+ \w+, )*(\d+) (?:passed|failed|xpassed|xfailed)\b.* in \d"),  # pytest
    _pattern(r"^[#ℹ] (?:pass|fail) (\d+)$"),  # node --test, TAP
    _pattern(r"^test result: \w+\. (\d+) passed"),  # cargo
    _pattern(r"^ok\s+\S+\s+(?:[\d.]+s|\(cached\))(?!.*no tests to run)(?!\w)"),  # go
    _pattern(r"^\s*Tests:?\s.*?\b(\d+) (?:passed|failed)"),  # jest, vitest
    _pattern(r"^\s*(\d+) (?:passing|passed) \("),  # mocha, playwright
    _pattern(r"^(\d+) (?:examples?|runs|tests?), \d+ (?:failures?|assertions)"),  # rspec, minitest, exunit
    _pattern(r"^(?:\[\w+\] )?Tests run: (\d+),"),  # maven
)
_NONE = _pattern(
    r"^=* ?(?:no tests ran|(?:\d+ (?:skipped|deselected|warnings?|tests? collected),? )+in \d|no tests collected|"
    r"\d+/\d+ tests collected)|^s+ +\[100%\]$|\[no test(?: files|s to run)\]|^No tests? (?:files |were )?found|"
    r"^No tests (?:executed|to run)|^\[INFO\] (?:No tests to run|Tests are skipped)|^No test is available|"
    r"^\s*Tests:?\s+\d+ skipped|^1\.\.0\b"
)
_UNITTEST = _pattern(r"^Ran (\d+) tests? in .*\n\n(?:OK \(skipped=(\d+)\))?")
_PROGRESS = _pattern(r"^s*[.xX][.sxX]* +\[ *\d+%\]$")


def tests_run(output: str) -> int | None:
    """How many tests ran, not counting skipped ones; None if no known runner spoke."""
    counts = [int(match[1]) if match.lastindex else 1 for pattern in _RAN for match in pattern.finditer(output)]
    counts += [int(match[1]) - int(match[2] or 0) for match in _UNITTEST.finditer(output + "\n\n")]
    if not counts and _NONE.search(output):
        return len(_PROGRESS.findall(output))
    return sum(counts) if counts else None


_FAILED = _pattern(
    r"^=* ?(?:\d+ \w+, )*[1-9]\d* (?:failed|errors?)\b.* in \d|^FAILED[ (]|^(?:--- )?FAIL\b|^[#ℹ] fail [1-9]|"
    r"^test result: FAILED|^\s*Tests:?\s.*\b[1-9]\d* failed|^\s*[1-9]\d* failing|^not ok \d+(?!.*# TODO)|"
    r"\b[1-9]\d* failures?$|^(?:\[\w+\] )?Tests run:.*(?:Failures|Errors): [1-9]"
)


def log_failure(output: str) -> str:
    """What a runner's summary in a log says against it, or "" if there is none or it says nothing."""
    if match := _FAILED.search(output):
        return f"reports a failure: {match[0].strip('= (')}"
    return "shows that no test ran" if tests_run(output) == 0 else ""
