"""The ledger as an index: results by criterion, and which run saw which."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from goalloop.model.records import Event, Index, Result, Run, Source


class History:
    """A set of runs is an integer, with one bit for each place."""

    def __init__(self, runs: Sequence[Run]) -> None:
        """`runs` has ancestors first."""
        self.runs = {run.id: run for run in runs}
        self.place = {run.id: index for index, run in enumerate(runs)}
        self.sound = [run for run in runs if not run.damage]
        self._results: dict[str, list[Result]] = defaultdict(list)
        self._old: dict[int, tuple[Run, Index]] = {}  # unparsed runs, by their place
        self._old_on: dict[str, int] = defaultdict(int)  # and by the content that they ran on
        self._parsed: dict[str, dict[str, Result]] = {}
        self._seen: dict[str, int] = {}
        self.faults: dict[str, int] = {}  # each edited or missing run, with the place of the first run after it
        by_keys: dict[str, int] = defaultdict(int)
        for index, run in enumerate(runs):
            seen = 0
            for parent in run.parents:
                if parent in self.place:
                    seen |= 1 << self.place[parent] | self._seen.get(parent, 0)
                else:
                    self.faults.setdefault(parent, index)
            self._seen[run.id] = seen
            if run.index and not run.damage:
                self._old[index] = run, run.index
                by_keys[run.index.keys] |= 1 << index
                for content in run.index.fingerprints:
                    self._old_on[content] |= 1 << index
            for result in () if run.damage or run.index else run.results:
                self._results[result.key].append(result)
        self._old_by_key: dict[str, int] = defaultdict(int)
        for keys, group in by_keys.items():
            for key in set(keys.split()):
                self._old_by_key[key] |= group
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
        return key in self._results or key in self._old_by_key

    def results(self, key: str, now: str) -> Sequence[Result]:
        """Those that can bear on a verdict for the content `now`, oldest first."""
        results: Sequence[Result] = self._results.get(key, ())
        if key in self._old_by_key:
            results = sorted((*results, *self._older(key, now, results)), key=lambda result: self.place[result.run])
        if not self._cancelled:
            return results
        return list(filter(self._stands, results))

    def _stands(self, result: Result) -> bool:
        """An edited or missing run may have held any failure, so it cancels the passes that came before it."""
        return not result.passed or self.place[result.run] >= self._cancelled

    def _older(self, key: str, now: str, newer: Sequence[Result]) -> Iterator[Result]:
        """Newest first, leaving out what a later result has seen and so replaces."""
        any_content = this_content = 0  # the runs that those later results saw
        for result in (result for result in newer if result.source is Source.COMMAND and self._stands(result)):
            any_content |= self._seen[result.run]
            this_content |= self._seen[result.run] if result.fingerprint == now else 0
        failed = False  # one earlier failure on this content is enough to show a pass as flaky
        left = self._old_by_key[key]
        while left := left & (~any_content | self._old_on.get(now, 0)):
            place = left.bit_length() - 1
            left ^= 1 << place
            run, index = self._old[place]
            fresh = now in index.fingerprints and (not this_content >> place & 1 or (index.has_failure and not failed))
            if fresh or not any_content >> place & 1:
                if run.id not in self._parsed:
                    self._parsed[run.id] = {result.key: result for result in run.results}
                if not self._stands(result := self._parsed[run.id][key]):
                    continue
                yield result
                any_content |= self._seen[run.id]
                this_content |= self._seen[run.id] if result.fingerprint == now else 0
                failed = failed or (result.fingerprint == now and not result.passed)

    def events(self, name: str) -> Iterator[Event]:
        return (event for run in self.sound for event in run.events if event.name == name)
