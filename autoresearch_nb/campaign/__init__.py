"""Preflight, the loop, distill and what follows them."""
