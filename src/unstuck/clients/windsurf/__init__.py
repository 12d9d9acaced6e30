"""Windsurf, which is now called Devin Desktop."""
