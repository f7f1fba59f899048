"""Runs a plan: schedules trials, records their calls and judges them."""
