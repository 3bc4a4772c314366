"""Commands that `cli` gathers. Each imports what it needs when it runs, so `--help` is quick."""
