"""Carry hook payloads to the guard and replies back, without ever leaving a hook waiting.

A hook sources the script that `launcher` wrote, which runs `client`. That posts the payload to
`server`, whose `dispatch` calls the guard. If no reply comes soon, a detached `sender` takes the
request over, in the order that `tickets` keeps. It starts the daemon through `process`, and its
`watchdog` replaces one that is stuck. The hook lets the call pass, and `fail_open` tells the user.
"""
