"""A run on a Dask cluster. The loop and the folder stay in this process; the models live on the workers."""
