"""A running festival, driven from outside."""
