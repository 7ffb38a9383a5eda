pub fn fee(total: u32) -> u32 {
    if total >= 50 { 0 } else { 5 }
}
