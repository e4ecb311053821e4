"""The bundled scenes, a folder each."""
