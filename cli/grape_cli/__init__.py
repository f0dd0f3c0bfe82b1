"""The `grape` command."""
