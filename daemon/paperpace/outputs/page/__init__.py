"""The page at `/`.

What a status holds is written in the daemon. The parts that need the journal are real work, so
they are drawn in worker processes, which run only while someone is looking.
"""
