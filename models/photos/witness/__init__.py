"""Telling photos that were taken on the ground from the rest."""
