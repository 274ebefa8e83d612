"""The `keyobj` command. Its modules import the API inside their functions, so that `--help` is quick."""
