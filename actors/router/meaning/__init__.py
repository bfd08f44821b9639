"""Understanding the requests that no exact rule matches."""
