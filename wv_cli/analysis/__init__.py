"""Questions about finished vectors: evaluation, plots, bias, drift and clusters."""
