"""The wizard, pairing, the doctor and the systemd unit."""
