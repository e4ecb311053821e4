"""Drafts a scene from a planner's own files, and says what it guessed."""

from crowdsim.draft.compose import draft_scene
from crowdsim.draft.sheet import Sheet

__all__ = ["Sheet", "draft_scene"]
