"""Results as people read them: pages, the terminal and CI."""
