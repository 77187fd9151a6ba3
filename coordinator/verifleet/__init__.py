"""The coordinator: sends verifiers to hosts and keeps what they measure."""
