/* eslint-disable */
// TypeScript and JSX that the grammar misreads or a switch could break. It runs with `note`, and `h` to make elements.
interface Source<out T, in U> { get(input: U): T }
type Loaded = import('./other').Box<number>[]

const same = async <T,>(value: T): Promise<T> => value
const order: { total: number; lines?: number[] } | undefined = { total: 50 }
note(order && order!.total >= 50, !order!.lines, await same<number>(5) + 1, order.total && order.total as number === 50)
note(order?.lines!?.[0] ?? 7, -order!.total, 1 as const, [2] as const, { a: 3 } satisfies object)
const tag = <T,>(parts: TemplateStringsArray, ...values: T[]) => parts.length + values.length
note(tag<number>`a${1 + 1}`)
let total = order.total > 1 && order.total as number
total = order
  ?.total

namespace Limits { export const most = 2 * 4 }
enum Level { Low = 1, High = Low << 2 }
note(Limits.most, Level.High, total)

function Authorised(role: string) { return (_: object, name: string): void => { note(role, name) } }
abstract class Base { constructor(protected readonly size: number = 1) {} abstract area(): number }
class Square extends Base {
  declare kind: string
  private scale?: number = 2
  constructor(size: number, public name = 'square') {
    super(size + 1)
    note(this.name)
  }
  area(): number
  @Authorised('admin')
  area(unit?: number): number {
    const side = this.size * this.scale!
    return side * side / (unit ?? 1)
  }
}
note(new Square(2).area())

const Row = ({ label, count = 0 }: { label: string; count?: number }) => (
  <li title="a &amp; b" hidden={count < 1} {...{ key: count + 1 }}>
    {label} has
    {count > 1 ? <b>many</b> : 'one'} {/* why */}
    {count && <i>
      see  http://example.invalid &amp;
      more
    </i>}
  </li>
)
note(Row({ label: 'a', count: 2 }), Row({ label: 'b' }))
note([1, 2].every((value: number) => {
  type Pair = {
    a: number
    b: number
  }
  const pair: Pair = { a: value, b: 1 }
  return pair.a >= pair.b
}))
