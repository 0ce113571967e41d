"""Rig and plan files, connecting a rig, running a capture, and importing other systems' scans.

The public names are listed in `__init__.pyi`. Each loads when it is first used, so that commands start quickly.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
