export function FarPage({ id }: { id: string }) {
  return <>{id}</>;
}
