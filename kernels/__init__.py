"""Everything Taichi. Arrays in, arrays out."""
