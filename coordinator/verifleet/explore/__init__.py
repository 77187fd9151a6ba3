"""Seeded sequences of cgroup operations, run on several kernels and compared."""
