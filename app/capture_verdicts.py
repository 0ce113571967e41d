from .commands.capturing.verdicts import CaptureVerdicts  # noqa: F401
