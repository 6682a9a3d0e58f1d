"""The stage after the findings: prove, plan and try the fixes that were asked for."""
