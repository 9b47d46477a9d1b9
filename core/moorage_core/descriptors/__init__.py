"""Other platforms' descriptions of their VMs: OVF 0.9 to 2, and VMware's .vmx."""
