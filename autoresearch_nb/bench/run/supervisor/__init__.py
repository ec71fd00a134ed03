"""A small process that starts, times and ends commands for `process`.

It is a process of its own for three reasons. It sees its standard input close when the campaign
dies, even by SIGKILL, and ends every command. A child's peak memory starts at its parent's, so the
parent must be small. And no other thread competes with it when it reads the clock.

It imports only the standard library. Requests and answers are pickles on its standard streams.
"""
