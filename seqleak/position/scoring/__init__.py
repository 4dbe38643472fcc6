"""Metrics that compare items only within a genome and a stratum, and their bootstrap intervals."""
