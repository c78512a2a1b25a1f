"""The default model form: a curve for each heat."""
