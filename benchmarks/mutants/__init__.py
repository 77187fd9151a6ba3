"""The catalogue's score against small bugs that are put into Linux 6.12."""
