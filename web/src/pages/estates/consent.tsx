import type { Consent } from "../../api/generated/records";
import { Checkbox } from "../../components/Field";
import { Notice } from "../../components/Notice";
import { part, type Value } from "../../components/value";

export const CONSENTS: Record<keyof Consent, { label: string; hint: string }> = {
  mesh: { label: "Mesh", hint: "WireGuard tunnels between the two estates' nodes." },
  replicas: {
    label: "Replicas",
    hint: "Each keeps a copy of the other's records, to read. They hold no secret.",
  },
  reach: {
    label: "Manage together",
    hint: "Each may power, enter and edit the other's VMs, and run programs in them.",
  },
};
export const KINDS = Object.keys(CONSENTS) as (keyof Consent)[];
export const USUAL: Required<Consent> = { mesh: true, replicas: true, reach: false };

export const describeConsent = (consent: Consent) =>
  KINDS.flatMap((kind) => (consent[kind] ? CONSENTS[kind].label : [])).join(", ") || "Nothing";

export function ConsentFields(consent: Value<Required<Consent>>) {
  return (
    <div class="stack" role="group" aria-label="Consents">
      <p class="muted">Each holds only while both estates consent to it.</p>
      {KINDS.map((kind) => (
        <Checkbox key={kind} {...CONSENTS[kind]} {...part(consent, kind)} />
      ))}
    </div>
  );
}

export function Warnings({ warnings }: { warnings: string[] }) {
  return (
    <>
      {warnings.map((each) => (
        <Notice key={each} tone="warning">
          {each}
        </Notice>
      ))}
    </>
  );
}

/** Under an address that is being typed. */
export function Exposure({ address }: { address: string }) {
  const plain = /^\s*http:\/\//i.test(address);
  const warning = "This is plain http: the credentials that are sent to it are exposed.";
  return <Warnings warnings={plain ? [warning] : []} />;
}
