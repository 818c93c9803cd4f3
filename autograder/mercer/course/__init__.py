"""An nbgrader course on disk: its configuration, masters and released files."""
