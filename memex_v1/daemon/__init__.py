"""Carries a hook's payload to the guard and the reply back, and never leaves a hook waiting.

A hook sources the `launcher`, which becomes the `client`, which posts to the `app`. When that
brings no reply, `recovery` starts a daemon or tells the user what is wrong.
"""
