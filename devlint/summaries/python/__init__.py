"""The small interpreter that makes a summary, and applies one at a call."""
