# What Hydra starts from when it composes a cell: evalcore.yaml, from ./conf if it is there.
# Hydra's own settings are not used, and loading them would be a third of the work.
defaults:
  - evalcore
  - override hydra/output: null
  - override hydra/launcher: null
  - override hydra/sweeper: null
  - override hydra/help: null
  - override hydra/hydra_help: null
  - override hydra/hydra_logging: null
  - override hydra/job_logging: null
  - override hydra/env: null
