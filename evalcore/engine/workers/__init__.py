"""A sweep spread over local processes or Slurm jobs."""
