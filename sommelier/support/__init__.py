"""What every layer leans on: the cache, digests, threads and progress."""
