"""The benchmark on an NVIDIA GPU, beside JAX and PyTorch, all in true float32."""
