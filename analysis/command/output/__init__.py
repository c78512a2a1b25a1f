"""A command's result as text, JSON or files. Nothing here reads a table or fits a model."""
