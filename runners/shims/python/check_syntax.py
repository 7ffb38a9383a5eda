"""Compiles the source on standard input, and prints why Python rejects it, if it does."""

import sys
import warnings

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    try:
        compile(sys.stdin.buffer.read(), "<source>", "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        print(f"line {getattr(error, 'lineno', 1)}: {getattr(error, 'msg', error)}")
