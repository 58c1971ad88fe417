"""From the network's prediction to the final shares: transfer to any catalogue, and a likelihood update."""
