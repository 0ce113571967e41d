import os
import tempfile
from pathlib import Path

import pytest

# Read when pymmcore-plus is imported; it would otherwise log into the user's home.
os.environ["PYMM_LOG_FILE"] = str(Path(tempfile.gettempdir(), "spectrarig-tests-pymmcore.log"))

_DEMO = """\
Property,Core,Initialize,0
Device,Hub,DemoCamera,DHub
Device,Camera,DemoCamera,DCam
Device,Wheel,DemoCamera,DWheel
Device,Shutter,DemoCamera,DShutter
Device,Z,DemoCamera,DStage
Device,XY,DemoCamera,DXYStage
Parent,Z,Hub
Parent,XY,Hub
Parent,Camera,Hub
Parent,Wheel,Hub
Parent,Shutter,Hub
Property,Core,Initialize,1
Property,Core,Shutter,Shutter
Property,Core,AutoShutter,1
Property,Core,Focus,Z
Property,Core,XYStage,XY
ConfigGroup,Bands,off,Wheel,State,9
ConfigGroup,Bands,blue,Wheel,State,0
ConfigGroup,Bands,green,Wheel,State,4
ConfigGroup,Bands,red,Wheel,State,2
Property,Camera,OnCameraCCDXSize,64
Property,Camera,OnCameraCCDYSize,48
Property,Camera,PixelType,16bit
Property,Camera,BitDepth,14
"""


@pytest.fixture
def demo_core(tmp_path):
    """The settings that reach Micro-Manager's real core and its demonstration devices."""
    pytest.importorskip("pymmcore_plus")
    adapters = pytest.importorskip("mm_test_adapters").device_adapter_path()
    (config := tmp_path / "demo.cfg").write_text(_DEMO)
    return {"config": config, "adapters": Path(adapters)}
