"""What every part uses: errors, settings, results, files, text and time."""
