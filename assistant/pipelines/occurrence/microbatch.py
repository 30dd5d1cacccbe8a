"""Sharing slow work between requests that arrive together."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Future
from itertools import islice


class MicroBatcher[Item: Hashable, Result]:
    """A batch function that many threads can call. Each item is worked on once, and its result remembered.

    One caller at a time runs `work`, on the oldest items that any caller is waiting for.
    """

    def __init__(
        self, work: Callable[[Sequence[Item]], Sequence[Result]], batch: int, remembered: int
    ) -> None:
        self.work, self._batch, self._remembered = work, batch, remembered
        self._known: OrderedDict[Item, Future[Result]] = OrderedDict()
        self._waiting: dict[Item, Future[Result]] = {}
        self._changed, self._busy = threading.Condition(), False

    def __call__(self, items: Sequence[Item]) -> list[Result]:
        with self._changed:
            futures = list(map(self._future, items))
        while batch := self._turn(futures):
            try:
                for future, result in zip(batch.values(), self.work(list(batch)), strict=True):
                    future.set_result(result)
            except BaseException as error:  # Nobody is left waiting, and no failure is remembered.
                with self._changed:
                    for item, future in (batch | self._waiting).items():
                        self._known.pop(item, None)
                        if not future.done():
                            future.set_exception(error)
                    self._waiting.clear()
            finally:
                with self._changed:
                    self._busy = False
                    self._changed.notify_all()
        return [future.result() for future in futures]

    def _future(self, item: Item) -> Future[Result]:
        if item not in self._known:
            self._known[item] = self._waiting.setdefault(item, Future())
        self._known.move_to_end(item)
        future = self._known[item]
        while len(self._known) > self._remembered:
            self._known.popitem(last=False)
        return future

    def _turn(self, own: Sequence[Future[Result]]) -> dict[Item, Future[Result]]:
        """Wait for the turn, and take the next batch. It is empty once this caller's items are done."""
        with self._changed:
            self._changed.wait_for(lambda: not self._busy or all(future.done() for future in own))
            if all(future.done() for future in own):
                return {}
            self._busy = True
            return {item: self._waiting.pop(item) for item in list(islice(self._waiting, self._batch))}
