"""Decisions and problems, anchored to the code that they are about.

A fact is the sum of its *acts*: it is stated, and then perhaps corroborated, validated or ended.
Stores only ever add acts. So nothing is lost, every change has its author and time, and what was
known at any moment is the sum of the acts until then.
"""
