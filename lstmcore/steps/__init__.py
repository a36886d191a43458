"""The steps that the workflow's rules run.

Each is a module with a function `run`, whose keyword arguments become the options of
`lstmcore steps NAME`. A step imports only what it needs: its imports decide which changes of the
code make it run again.
"""
