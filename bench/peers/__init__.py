"""The same training steps in JAX and PyTorch, each in its fastest form and its own process."""
