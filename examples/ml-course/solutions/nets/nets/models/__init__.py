"""Whole networks, made of the layers in nets/layers.py."""
