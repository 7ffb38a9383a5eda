#[test]
fn fee() {
    assert_eq!([shop::fee(49), shop::fee(50)], [5, 0]);
}
