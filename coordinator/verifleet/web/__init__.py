"""The matrix in a browser: one set of pages, written to a file or served."""
