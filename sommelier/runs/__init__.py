"""One run from top to bottom, sweeps of runs, and where their jobs go."""
