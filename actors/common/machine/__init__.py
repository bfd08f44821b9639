"""The owner's machine: its files, programs, units and gauges."""
