# What Hydra starts from when it composes presets on their own.
# Hydra's own settings are not used, and loading them would be a third of the work.
defaults:
  - override hydra/output: null
  - override hydra/launcher: null
  - override hydra/sweeper: null
  - override hydra/help: null
  - override hydra/hydra_help: null
  - override hydra/hydra_logging: null
  - override hydra/job_logging: null
  - override hydra/env: null
