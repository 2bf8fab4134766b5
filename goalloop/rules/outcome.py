"""Whether one execution met its expectations."""

import operator
import re

from goalloop.model.records import Execution
from goalloop.model.words import clip, count
from goalloop.model.work import Expect, Expectation, Step
from goalloop.rules import shell
from goalloop.rules.runners import tests_run

_COMPARE = {
    "==": (operator.eq, ""),
    ">=": (operator.ge, "at least "),
    "<=": (operator.le, "at most "),
    ">": (operator.gt, "more than "),
    "<": (operator.lt, "less than "),
}
_SEARCHES = frozenset(("grep", "egrep", "fgrep", "rg"))
_COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_SEARCH_ERROR = re.compile(r"^(?:[ef]?grep|rg): (?!warning|.*[Bb]inary file).*", re.M)
_NOT_STARTED = re.compile(
    r"^.*(?:can't open file|No module named|Cannot find module|No rule to make target|[Mm]issing script|"
    r"file or directory not found|: (?:command )?not found$|^env: .*No such file|failed to run command).*",
    re.M,
)
_MISSING_INPUT = re.compile(r"^(?!ls:|stat:)\w+: .*(?:No such file or directory|not a git repository).*", re.M)


def failure(step: Step, execution: Execution) -> str:
    """Why the step did not pass, or "" if it did."""
    stdout = _COLOUR.sub("", execution.stdout).replace("\r\n", "\n")
    stderr = _COLOUR.sub("", execution.stderr).replace("\r\n", "\n")
    if reason := _never_passes(step, execution, stdout, stderr):
        return reason
    expects = step.expects
    if not any(expect.kind in (Expect.EXIT, Expect.NONZERO) for expect in expects):
        # grep exits 1 when it counts 0 or finds nothing, which may be just what is wanted.
        wants_match = not expects or any(expect.kind is Expect.MATCH for expect in expects)
        if wants_match or not (execution.exit == 1 and _is_search(shell.last_pipeline(step.command)[-1])):
            expects = (Expectation(Expect.EXIT, "0"), *expects)
    return next((reason for expect in expects if (reason := _unmet(expect, step, execution, stdout))), "")


def _never_passes(step: Step, execution: Execution, stdout: str, stderr: str) -> str:
    if execution.exit is None:
        return f"timed out after {execution.seconds:.0f} s"
    if execution.fault:
        return "could not run: " + clip(re.sub(r"^(?:-c: )?(?:line )?\d+: ", "", execution.fault))
    if execution.exit in (126, 127):
        return f"could not start (exit {execution.exit})"
    named = Expectation(Expect.EXIT, str(execution.exit)) in step.expects
    if not named and (execution.exit < 0 or 128 < execution.exit < 160):
        return f"was ended by signal {abs(execution.exit) % 128}"
    if match := _SEARCH_ERROR.search(stderr):
        return f"could not run: {clip(match[0])}"
    if stdout or stderr:
        stages = shell.last_pipeline(step.command)
        if tests_run(f"{stdout}\n{stderr}") == 0 and not _is_search(stages[0]):
            return "ran no test"
        hopes_for_less = step.command.startswith("!") or any(_is_absence(expect) for expect in step.expects)
        match = _NOT_STARTED.search(stderr) or (_MISSING_INPUT.search(stderr) if len(stages) > 1 else None)
        if match and (hopes_for_less or "$?" in step.command):
            return f"could not run: {clip(match[0])}"
    return ""


def _is_absence(expect: Expectation) -> bool:
    """An expectation that a command which never got going would also meet."""
    if expect.kind in (Expect.NUMBER, Expect.LINES):
        return bool(_COMPARE[expect.compare][0](0, float(expect.value)))
    return expect.kind in (Expect.NONZERO, Expect.NOTHING) or (expect.kind is Expect.EXIT and expect.value != "0")


def _is_search(words: list[str]) -> bool:
    return words[0] in _SEARCHES or words[:2] == ["git", "grep"]


def _has_flag(words: list[str], letter: str, name: str) -> bool:
    return _is_search(words) and any(re.fullmatch(rf"-[a-zA-Z]*{letter}[a-zA-Z]*|--{name}", word) for word in words)


def _unmet(expect: Expectation, step: Step, execution: Execution, stdout: str) -> str:
    printed = f"printed {clip(stdout, 60)!r}" if stdout.strip() else "printed nothing"
    if expect.kind is Expect.EXIT:
        wanted = "" if expect.value == "0" else f", not {expect.value}"
        return "" if str(execution.exit) == expect.value else f"exited {execution.exit}{wanted}"
    if expect.kind is Expect.NONZERO:
        return "" if execution.exit else "exited 0, and was expected to fail"
    if expect.kind is Expect.EXACT:
        return "" if stdout.strip() == expect.value else f"{printed}, not exactly {expect.value!r}"
    if expect.kind is Expect.TEXT:
        return "" if _has_text(stdout, expect.value) else f"{printed}, without {expect.value!r}"
    stages = shell.last_pipeline(step.command)
    found = _quantity(expect, stages, execution, stdout)
    if expect.kind is Expect.NOTHING:
        return "" if found == 0 else f"{printed if stdout.strip() else 'found a match'}, and none was expected"
    if expect.kind is Expect.MATCH:
        return "" if found else f"{printed}, and a match was expected"
    compare, words = _COMPARE[expect.compare]
    if found is None:
        return f"{printed}, and {words}{expect.value} was expected (for an exit status, write `exits {expect.value}`)"
    gave = count(int(found), "line") if expect.kind is Expect.LINES else f"{found:g}"
    return "" if compare(found, float(expect.value)) else f"gave {gave}, not {words}{expect.value}"


def _has_text(stdout: str, text: str) -> bool:
    """Whole words only: `6 passed` is not in `16 passed`, nor `ok` in `not ok`, nor `1.2` in `1.2.3`."""
    start = r"(?<!\w)(?<!\d\.)(?<![Nn]ot )" if re.match(r"\w", text) else ""
    end = r"(?!\w|\.\d)" if re.match(r"\w", text[-1]) else ""
    return bool(re.search(start + r"\s+".join(map(re.escape, text.split())) + end, stdout))


def _quantity(expect: Expectation, stages: tuple[list[str], ...], execution: Execution, stdout: str) -> float | None:
    """The number that a command printed or, if it lists things rather than counts them, how many it listed."""
    if _has_flag(stages[-1], "q", "quiet") and not stdout.strip():
        # A quiet search tells only whether there is a match.
        return 0 if execution.exit else None if expect.value and expect.compare != ">=" else 1
    counts = any(stage[0] == "wc" or _has_flag(stage, "c", "count") for stage in stages)
    lines = stdout.strip().splitlines()
    if counts and lines and not execution.cut:
        if stages[-1][0] == "wc" and (total := re.match(r"\s*(\d+)(?:\s+\D.*)?$", lines[-1])):
            return int(total[1])
        each = [re.fullmatch(r"(?:.*:)?\s*(\d+)", line) for line in lines]
        if all(each):
            return sum(int(match[1]) for match in each if match)
    if expect.kind is Expect.NUMBER and re.fullmatch(r"-?\d+(?:\.\d+)?", stdout.strip()):
        return float(stdout)
    if expect.kind is not Expect.NUMBER or _is_search(stages[-1]):
        # With its output sent elsewhere, a search that exits 0 still found something.
        hidden = _is_search(stages[-1]) and execution.exit == 0 and not lines
        return 1 if hidden else execution.lines if lines else 0
    return None
