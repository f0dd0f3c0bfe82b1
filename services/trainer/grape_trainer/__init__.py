"""The worker. It does one job at a time, in a child process."""
