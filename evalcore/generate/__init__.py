"""Drafting fresh questions, as a sweep whose solver writes them."""
