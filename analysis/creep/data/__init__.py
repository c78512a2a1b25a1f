"""Training data: the MAP source, materials, families and conditions."""
