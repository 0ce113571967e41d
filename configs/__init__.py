"""Example rigs and plans, which `spectrarig init` copies."""
