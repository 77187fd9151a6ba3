"""Finding the kernel or the commit with which a symptom came or went."""
