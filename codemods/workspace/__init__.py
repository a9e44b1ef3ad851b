"""The user's files: finding, reading and writing them, and the settings that they hold."""
