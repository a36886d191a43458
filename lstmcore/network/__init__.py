"""Networks: VGSL specs, the layer tree and the flat weight vector."""
