"""The world's side: who comes, when and through which gate, and what is on."""
