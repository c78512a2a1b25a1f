"""The `creep-select` command.

cli → options → the command's module, which reads and fits → output, which only formats and writes
"""
