"""The inputs of `large-inputs`, each a function of its size."""
