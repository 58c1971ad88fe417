"""HTML reports and figures. This package takes results and computes no statistics.

`graphics` defines charts as data and renders them, `charts` builds them from tables, and each command has
one module that assembles its page.
"""
