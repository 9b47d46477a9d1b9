import type { Pointing } from "../../api/generated/records";
import { Notice } from "../../components/Notice";
import { moment } from "../../text/times";

export const certified = (until?: string | null) => (until ? moment(until) : "Unknown");

export function pointsAt(seen?: Pointing | null): string {
  if (!seen) return "Unknown";
  const addresses = seen.addresses.join(", ") || "Nothing";
  return seen.holder ? `${addresses}, claimed by ${seen.holder}` : addresses;
}

export function Problem({ children }: { children?: string }) {
  return children ? <Notice tone="bad">{children}</Notice> : null;
}
