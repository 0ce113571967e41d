"""One module a group of commands. Each imports what it needs when run, so that `--help` is quick."""
