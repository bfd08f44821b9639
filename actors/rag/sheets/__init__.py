"""Tables in sheets: finding and typing them, and working out the figures that are asked for."""
