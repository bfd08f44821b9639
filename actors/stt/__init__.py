"""Voice notes: speech to text and text to speech, in a worker process."""

LONGEST_SECONDS = 30 * 60
