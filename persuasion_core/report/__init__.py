"""The charts, the HTML report and the item card."""
