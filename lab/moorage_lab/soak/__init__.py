"""The fault campaign: an operator's work and random faults on a real lab, checked each round."""
