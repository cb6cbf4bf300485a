"""Prepares the virtual machine, and runs jobs in it."""
