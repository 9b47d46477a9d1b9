"""The DNS zones that the controller writes to, and their providers."""
