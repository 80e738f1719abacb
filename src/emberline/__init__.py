"""Emberline: wildfire spread forecasts, daily fire danger, and flame and smoke detection."""

__version__ = "0.2.0"
