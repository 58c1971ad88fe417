"""Forward passes, each written once over an array namespace: numpy to fit, jax.numpy to train."""
