"""Release sign-off: a policy, the evidence for a subject, and the decision that follows from the two."""
