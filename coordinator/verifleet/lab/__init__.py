"""Real kernels under QEMU. Start at `guests.running`."""
