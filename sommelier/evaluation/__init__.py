"""One run's metrics, intervals and pictures, and the paired test between two runs."""
