/* eslint-disable */
// Code whose meaning a careless switch would change. It runs as the body of an async function that is given `note`.
'use strict'

// Receivers, optional chains and references.
const table = { low: 5, get(total) { return total >= 50 ? 0 : this.low }, tag(parts) { return this.low + parts.raw[0] } }
const none = null
note(table?.get(10), table.get?.(50), none?.a.b(), (none ?? table).get(1), table.tag`a\n`)
note(((none || table.get) === table.get), (function () { return this })?.() === undefined)
const seen = { total: 1, table }
note(delete seen?.total, delete none?.a.b, typeof undeclared === 'undefined', Object.keys(seen).length)
note(eval('table.low + 1'), 'ab'?.toUpperCase().startsWith('A'))

// Inferred names.
const named = () => 1, Shape = class { static sides = 3 }
const { fallback = function () { return 2 } } = {}
let late
late = async () => 3
note(named.name, Shape.name, fallback.name, late.name, { key: () => 4 }.key.name)

// Missing semicolons.
let count = 0
note(count)
count < 1 && note('low')
count > 0 || (count = 2)
;[count] = [count + 1]
table?.get(count)
count++
;(function () { note(count) })()
const arrow = () => { return count } // ends in a comment
note(arrow())

// Lone bodies and a dangling else.
function sign(value) {
  if (value > 0)
    if (value > 9) note('big')
    else note('small')
  else if (value === 0)
    return
  else
    throw new RangeError('negative')
  note('done')
}
sign(10), sign(1), sign(0)
try { sign(-1) } catch { note('caught') } finally { note('always') }
try { none.a } catch (error) { note(error) }

// Loops, labels and cases.
outer: for (let row = 0; row < 3; row++)
  for (const column of [0, 1, 2]) {
    if (column > row) continue outer
    if (row + column === 3) break outer
    note(row * 10 - column)
  }
for (const key in seen) note(key)
do count -= 2
while (count > 0)
for (;;) if (++count >= 2) break
for (const kind of ['a', 'b', 'c'])
  switch (kind) {
    case 'a': note(1)
    case 'b': { note(2); break }
    default: note(-3)
  }

// Classes, generators and promises.
class Base { constructor(size = 2) { this.size = size } grow() { return this.size *= 2 } }
class Box extends Base {
  #open = false
  label = 'box' + 1
  static { note(this.name) }
  constructor(size) {
    super(size % 4)
    this.#open = !this.#open
    note(#open in this, new.target.name)
  }
  set width(value) { this.size = value; note(value) }
  grow() { return super.grow() ** 2 >> 1 }
}
const box = new Box(7)
box.width = 9n > 8n ? 0x10 : .5
note(box.grow(), box.label, box instanceof Base)
function* pairs() { const first = yield 1; yield* [first ?? 2, ~0 & 6] }
note([...pairs()].filter((value) => value !== 2))
note(await Promise.resolve(4) + 1, await Promise.reject(new Error('no')).catch(() => 'handled'))

// Copies of code that spans lines.
note([1, 2].some((value) => {
  const text = `a
  ${value /* one */ + 1}` // two
  if (value) note(text)
  return text.length > 9
}) && /\/\*'/.test("/*'"))
return-count
