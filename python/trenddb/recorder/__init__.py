"""Records a PyTorch job from inside, as files that trenddb loads. See docs/recorder.md."""

from trenddb.recorder.recorder import Recorder

__all__ = ["Recorder"]
