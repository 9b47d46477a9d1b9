"""What other estates may ask of this host."""
