"""What FRIDAY can do on this machine: system, files, desktop, development, weather, sums and notes."""
