"""Carry hook payloads to the guard and replies back, without ever leaving a hook waiting.

A hook sources the script that `launcher` wrote, which runs `client`. That posts the payload to
`server`, whose `dispatch` calls the guard. If no reply comes, the client starts or replaces the
daemon through `process`, or else lets the call pass and tells the user through `fail_open`.
"""
