"""Users' rules come from patterns in the settings, from plugin files and from installed packages."""
