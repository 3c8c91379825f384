"""Times Plastica's training step beside JAX's and PyTorch's. Run it with `./run bench`."""
