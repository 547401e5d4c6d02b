"""Reading CSV and Parquet files that are too large to hold, exactly as smaller ones are read.

A file is cut into *pieces*, and each piece is read as a `Sheet`. The *survey* reads every piece
once, and keeps a *census* of each column: its distinct texts and their counts or, where those are
many, a few of each shape. The censuses make a *digest*, a small sheet that stands for all the rows.
The code that understands a whole file understands the digest, so kinds, levels, conventions,
notices and errors are decided in one place. Later passes only apply what was decided.
"""
