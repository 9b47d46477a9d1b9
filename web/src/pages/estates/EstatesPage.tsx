export function EstatesPage() {
  return null;
}
