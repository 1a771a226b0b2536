"""A fault in one search costs what that search was for, and not the whole model."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from sandbox.learn.writing.steps import NotLearned


class LearningFault(UserWarning):
    """The tests turn it into an error."""


@contextmanager
def confined(what: str) -> Iterator[None]:
    try:
        yield
    except NotLearned:
        raise
    except Exception as error:
        message = f"Learning failed on {what}, which stays unknown: {error!r}. Please report this."
        warnings.warn(message, LearningFault, stacklevel=1)
