"""Kernels from Debian, from files and from git, each reduced to an entry of the cache."""
