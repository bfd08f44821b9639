"""Work on one machine: here as a plain call, elsewhere over SSH. It needs only the standard library of Python 3.8."""
