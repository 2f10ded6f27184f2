"""The leaderboard, its exports and the report."""
