"""One module for each command. It defines `command`, and the first line of its docstring is the summary."""
