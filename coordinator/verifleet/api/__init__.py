"""What the commands and `verifleet.Fleet` both call. Nothing here prints."""
