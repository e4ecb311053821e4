"""Pictures, playback and pages, from a recording alone."""
