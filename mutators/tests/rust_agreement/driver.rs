// Prints a line for each version that its arguments name: all that it notes and returns, over a grid of inputs.

type Version = fn(i64, i64, bool) -> Option<i64>;

fn note(value: i64) -> i64 {
    print!("{value},");
    value
}

fn half(value: i64) -> Option<i64> {
    (value % 2 == 0).then_some(value / 2)
}

fn main() {
    std::panic::set_hook(Box::new(|_| ()));
    for version in std::env::args().skip(1).map(|number| VERSIONS[number.parse::<usize>().unwrap()]) {
        for (a, b, p) in [(0, 0, false), (1, 2, true), (2, 1, false), (7, 7, true), (-3, 4, false), (4, -3, true)] {
            print!("{:?} ", std::panic::catch_unwind(|| version(a, b, p)).ok());
        }
        println!("end");
    }
}
