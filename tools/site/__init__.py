"""`make site`: the Sphinx configuration, and an extension that adapts the sources."""
