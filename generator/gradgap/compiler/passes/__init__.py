"""From traced paths to one short program."""
