"""A shell around the wrongrows command, which is in kit/. It has no interface for Python."""
