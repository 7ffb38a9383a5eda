export function fee(total) {
  return total >= 50 ? 0 : 5;
}
