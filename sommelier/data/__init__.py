"""From a file to labelled, split rows."""
