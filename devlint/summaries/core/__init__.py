"""What the parts of the analysis share: values, conditions, frames and the program."""
