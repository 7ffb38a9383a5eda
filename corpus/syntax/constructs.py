"""Constructs that are easy to instrument wrongly. Nothing runs this file."""

from __future__ import annotations

import functools

LIMIT = 40 + 10
TABLE = {
    "a": 1,  # here
    "b": [x * 2 for x in range(3) if x],
}


@functools.singledispatch
@guard("admin", level=2)
def decorated(a, b=3, *rest, flag=False, **options):
    """A docstring stays first."""
    if a >= b and not flag or rest: return(a)
    elif"x"in options: a += 1; b -= 1
    total = a if a > 1 else-b  # here
    table[a] += total ** 2 ^ 3 & 1
    table[0] *= 2
    return total, *rest


class Shape:
    sides = 4

    async def area(self, scale=1.5):
        async with self.session():
            async for part in self.parts():
                self.__size += await part.size() * scale
        await self.done()
        return [await p for p in self.parts if (n := p.size) > 0]  # here

    def walk(self):
        while (step := self.next()) is not None:
            if step < 0:
                continue
            elif 0 <= step < 9:
                break
            yield step
        else:
            yield from self.rest
        received = yield
        del self.cache[received]


def matching(command):
    match command:
        case ["go", n] if n > 0:
            return lambda k=1: k + n
        case {"x": 0} | None:
            raise ValueError("no") from None
        case _:
            print(f"{command!r:>{LIMIT + 1}} {LIMIT * 2=}", *command.parts + [1])


def handling(path):
    global LIMIT
    try:
        with open(path) if path else fallback() as file, other():
            LIMIT = min(LIMIT,
                        len(file.read()) - 1)  # here
    except (OSError, ValueError) as error:
        report(error); LIMIT = None
    except:
        raise
    finally:
        cleanup(retry=True, \
                times=0x10)

PADDED = f"{PADDING:=10}"
