"""Shared plumbing: the cache, digests, threads, processes, downloads and progress."""
