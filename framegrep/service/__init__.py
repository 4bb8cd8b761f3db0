"""What runs for months: cameras, watched folders and alerts. It knows nothing of HTTP."""
