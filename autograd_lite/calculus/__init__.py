"""Derivatives of any order, forward mode, gradient checking and users' own operations."""
