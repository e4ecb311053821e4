"""Figures and findings, from a recording alone."""
