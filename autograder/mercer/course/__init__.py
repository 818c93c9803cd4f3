"""An nbgrader course on disk: its configuration, masters, release and verification."""
