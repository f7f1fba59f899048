"""What is said about sweeps, built from their folders alone.

`findings/` decides what a report says, `render/` lays that out, and `changes/` sets sweeps side by side.
"""
