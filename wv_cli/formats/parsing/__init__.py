"""What several formats share: recognising a layout, decimals, and gathering rows."""
