"""The parts of `tools/validate.py`."""
