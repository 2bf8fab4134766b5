"""The ledger as an index: results by criterion, and which run saw which."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from goalloop.model.records import Event, Result, Run


class History:
    def __init__(self, runs: Sequence[Run]) -> None:
        """`runs` has ancestors first."""
        self.runs = {run.id: run for run in runs}
        self.place = {run.id: index for index, run in enumerate(runs)}
        self.sound = [run for run in runs if not run.damage]
        self._results: dict[str, list[Result]] = defaultdict(list)
        self._seen: dict[str, int] = {}
        self.faults: dict[str, int] = {}  # each edited or missing run, with the place of the first run after it
        for index, run in enumerate(runs):
            seen = 0
            for parent in run.parents:
                if parent in self.place:
                    seen |= 1 << self.place[parent] | self._seen.get(parent, 0)
                else:
                    self.faults.setdefault(parent, index)
            self._seen[run.id] = seen
            for result in () if run.damage else run.results:
                self._results[result.key].append(result)
        for run in (run for run in runs if run.damage):
            # Its own header cannot say where it stood, but the run that saw it can.
            after = (index for index, later in enumerate(runs) if run.id in later.parents)
            self.faults[run.id] = next(after, len(runs))
        self._cancelled = max(self.faults.values(), default=0)

    def saw(self, later: str, earlier: str) -> bool:
        return bool(self._seen[later] >> self.place[earlier] & 1)

    def latest(self, results: Sequence[Result]) -> Result:
        """The last by ancestry; between runs that did not see each other, a failure."""
        if len(results) == 1:
            return results[0]
        seen = 0
        for result in results:
            seen |= self._seen[result.run]
        last = {result.run: result for result in results if not seen >> self.place[result.run] & 1}
        return min(reversed(last.values()), key=lambda result: result.passed)

    def has(self, key: str) -> bool:
        return key in self._results

    def results(self, key: str) -> Sequence[Result]:
        """An edited or missing run may have held any failure, so it cancels the passes that came before it."""
        results = self._results.get(key, ())
        if not self._cancelled:
            return results
        return [result for result in results if not result.passed or self.place[result.run] >= self._cancelled]

    def events(self, name: str) -> Iterator[Event]:
        return (event for run in self.sound for event in run.events if event.name == name)
