"""Other projects' clients, unmodified, each driving the serial port it is given: clients.py NAME PORT

This runs in the clients' own environment, without spectrarig, and prints what the client saw as JSON.
"""

import json
import sys
import time
from unittest.mock import MagicMock


def wait_for(condition):
    while not condition():
        time.sleep(0.02)


def microscope_fw102c(port):
    from microscope.filterwheels.thorlabs import ThorlabsFilterWheel

    wheel = ThorlabsFilterWheel(com=port, timeout=0.2)
    wheel.position = 3
    return {"slots": wheel.n_positions, "position": wheel.position}


def instrumentkit_sc10(port):
    import instruments

    shutter = instruments.thorlabs.SC10.open_serial(port, 9600)
    shutter.mode = shutter.Mode.manual
    was_closed = shutter.closed
    shutter.enable = True
    return {"name": shutter.name, "closed": [was_closed, shutter.closed], "enabled": shutter.enable}


def qmi_smc100(port):
    from qmi.instruments.newport.actuators import TRA12CC
    from qmi.instruments.newport.smc_100cc import Newport_SMC100CC

    # A real context would start QMI's networking.
    stage = Newport_SMC100CC(MagicMock(), "stage", f"serial:{port}", "1", {1: TRA12CC})
    stage.open()
    for move in (stage.home_search, lambda: stage.move_absolute(5)):
        move()
        wait_for(lambda: "READY" in stage.get_positioner_error_and_state()[1].upper())
    return {"position": stage.get_position()}


def pymeasure_esp300(port):
    from pymeasure.adapters import SerialAdapter
    from pymeasure.instruments.newport import ESP300

    controller = ESP300(SerialAdapter(port, write_termination="\r", read_termination="\r\n", timeout=5))
    controller.x.enable()
    controller.x.home()
    wait_for(lambda: controller.x.motion_done)
    controller.x.position = 12.5
    wait_for(lambda: controller.x.motion_done)
    return {"position": controller.x.position, "units": controller.x.units, "errors": len(controller.errors)}


def instrumentkit_esp301(port):
    import instruments

    axis = instruments.newport.NewportESP301.open_serial(port, 19200).axis[0]
    axis.enable()
    axis.search_for_home(1)
    wait_for(lambda: axis.is_motion_done)
    axis.move(12.5)
    wait_for(lambda: axis.is_motion_done)
    return {"position": axis.position.magnitude, "units": str(axis.units)}


def psychopy_pr655(port):
    sys.modules["psychopy"] = MagicMock()  # The plug-in wants only its logging.
    from psychopy_photoresearch import PR655

    meter = PR655(port)
    meter.measure()
    wavelengths_nm, radiance = meter.lastSpectrum
    return {
        "model": meter.type,
        "nm": wavelengths_nm.tolist(),
        "radiance": radiance.tolist(),
        "kelvin": meter.lastColorTemp,
    }


def streamer_grbl(port):
    from grbl_streamer import GrblStreamer

    grbl = GrblStreamer(lambda *event: None)
    grbl.cnect(port)
    wait_for(grbl.is_connected)
    grbl.poll_start()
    wait_for(lambda: grbl.cmode == "Alarm")
    grbl.homing()
    wait_for(lambda: grbl.cmode == "Idle")
    grbl.send_immediately("G21 G90 G53 G1 X-12.5 Y-4 F3000")
    wait_for(lambda: grbl.cmode == "Idle" and grbl.cmpos[0] < -12)
    grbl.disconnect()
    return {"position": grbl.cmpos, "offset": grbl.settings_hash["G54"]}


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](sys.argv[2])))
