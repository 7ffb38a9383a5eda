//! Constructs that are easy to instrument wrongly. `trace` runs them all.
#![no_std]
#![deny(warnings)]
#![forbid(unsafe_code)]

extern crate alloc;

use alloc::{format, string::String, vec, vec::Vec};

const LIMIT: u32 = double(20) + 10;

const fn double(n: u32) -> u32 {
    n * 2
}

pub const fn is_small(n: u32) -> bool {
    n < LIMIT
}

#[derive(Debug, Default)]
pub struct Basket {
    items: Vec<u32>,
    note: Option<String>,
}

impl Basket {
    fn add(&mut self, price: u32) {
        if price == 0 || (price as usize) > self.items.len() + 90 {
            return;
        }
        self.items.push(price);
        if let Some(ref mut note) = self.note {
            note.push('+');
        } else if let Some(first) = self.items.first() {
            self.note = Some(format!("{first} {}", price >= 7));
        }
    }

    fn evens(&self) -> impl Iterator<Item = u32> + '_ {
        self.items.iter().copied().filter(|n| n % 2 == 0)
    }

    fn size(&self) -> &'static str {
        match self.items.len() {
            0 => "none",
            n if n < 3 && !self.items.is_empty() => "few",
            _ => "many",
        }
    }
}

fn parse(text: &str) -> Result<(i8, bool), core::num::ParseIntError> {
    let Some((number, unit)) = text.split_once(' ') else { return Ok((-128, false)) };
    let mut found = Vec::new();
    found.push(String::from(number).trim_start().parse::<i8>()?.min(9));
    Ok((found.pop().unwrap_or(0), matches!(unit.len(), n if n > 1)))
}

fn steps(limit: usize) -> Option<usize> {
    let mut total: usize = limit / 2;
    for n in 0..limit {
        total += n;
    }
    while let Some(less) = total.checked_sub(7) {
        total = less;
    }
    total.checked_sub(1)?;
    Some(vec![total; 2].iter().sum())
}

#[cfg(windows)]
pub fn wide(n: u32) -> bool {
    n > 80
}

pub fn trace() -> String {
    let mut basket = Basket::default();
    [0, 7, 8, 200].into_iter().for_each(|price| basket.add(price));
    let parsed = ["1 kg", "x y", "12"].map(parse);
    format!("{basket:?} {} {:?} {parsed:?} {:?} {}", basket.size(), basket.evens().last(), [0, 4].map(steps), is_small(50))
}
