"""The quick front end, for text that the running Python can parse.

It must give the summaries, site numbers and positions that `with_libcst` does.
"""
