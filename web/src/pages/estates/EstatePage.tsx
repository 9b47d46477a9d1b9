export function EstatePage({ id }: { id: string }) {
  return <>{id}</>;
}
