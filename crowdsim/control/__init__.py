"""Steering a simulation while it runs: commands, and the pace. See `docs/live.md`."""
