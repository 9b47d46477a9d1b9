export function VmBackups() {
  return null;
}
