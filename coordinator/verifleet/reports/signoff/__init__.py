"""A sign-off's decision, for people and for programs."""
