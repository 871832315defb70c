"""msprobe's `scope` and `list`: which calls of a step are dumped."""

from trenddb.recorder.dump.options import Options


class Selection:
    """It is told of every call, dumped or not. A call is in scope if either of its ends is."""

    def __init__(self, options: Options) -> None:
        self._options = options
        self._first, self._last = options.scope or ("", "")
        self._is_open = self.has_begun = not options.scope

    def is_listed(self, key: str, is_inside_listed: bool) -> bool:
        texts = self._options.list
        return not texts or is_inside_listed or any(text in key for text in texts)

    def enter(self, key: str) -> bool:
        """Whether a call that begins now is in scope."""
        if key == self._first:
            self._is_open = self.has_begun = True
        was_open = self._is_open
        if key == self._last and self._options.level != "L0":
            self._is_open = False
        return was_open

    def leave(self, key: str) -> bool:
        """Whether a call that ends now is in scope."""
        was_open = self._is_open
        if key == self._last:
            self._is_open = False
        return was_open
