"""The effect index: what each function and each import may do, read from the text and shared by all walks."""
