"""The one kind of job, and the local or Dask workers that run it."""
