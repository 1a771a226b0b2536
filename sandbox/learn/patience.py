"""A bound on the search, so that an app beyond the learner still gets a copy that says so."""

import time

SECONDS = 15.0
SECONDS_AN_EXCHANGE = 0.01


class Patience:
    """Each stage that searches may take so long. What it has not reached by then stays unknown."""

    def __init__(self, exchanges: int) -> None:
        self._allowed = SECONDS + SECONDS_AN_EXCHANGE * exchanges
        self.renew()

    def renew(self) -> None:
        self._until = time.process_time() + self._allowed

    def for_small_jobs(self) -> bool:
        """They get as long again, so that one hard page does not cost the easy ones."""
        return time.process_time() < self._until + self._allowed

    def __bool__(self) -> bool:
        return time.process_time() < self._until
