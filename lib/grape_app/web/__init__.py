"""What the four services, and their clients, have in common."""
