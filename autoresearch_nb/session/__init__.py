"""A campaign opened for work, on this host or on Dask workers."""
