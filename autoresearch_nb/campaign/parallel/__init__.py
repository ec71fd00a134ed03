"""Measuring on Dask workers."""
