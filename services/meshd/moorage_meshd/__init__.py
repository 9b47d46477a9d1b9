"""io.moorage.Mesh1: a node's WireGuard key, interface and peers."""
