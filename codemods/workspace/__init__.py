"""This package finds, reads and writes the user's files, and reads the settings that they hold."""
