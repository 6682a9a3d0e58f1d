"""Joins the stages: files in, findings with verified fixes out."""
