"""Compare statistics, the verdict and the ratchet. It starts no benchmark and reads no config."""
