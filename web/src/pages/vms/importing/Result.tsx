import type { ImportPlan, PlannedVm } from "../../../api/generated/records";
import { Facts, Verbatim } from "../../../components/Card";
import { Notice } from "../../../components/Notice";
import { Sentences } from "../../../components/Sentences";
import { bytes, count, mib } from "../../../text/units";

/** What the import would make, before anything is copied. */
export function Result({ plan }: { plan: ImportPlan }) {
  return (
    <>
      {plan.problems.length > 0 && (
        <Notice tone="bad" title="It cannot be imported like this">
          <Sentences of={plan.problems} />
        </Notice>
      )}
      {plan.vms.map((vm) => (
        <Machine key={vm.source} vm={vm} plan={plan} />
      ))}
      <Sentences tone="warning" of={plan.warnings} />
      {plan.licences.length > 0 && (
        <details>
          <summary>The package's licence terms</summary>
          <Verbatim label="Licence terms">{plan.licences.join("\n\n")}</Verbatim>
        </details>
      )}
    </>
  );
}

function Machine({ vm, plan }: { vm: PlannedVm; plan: ImportPlan }) {
  const lines = (texts: string[]) =>
    texts.length > 0 ? texts.map((text, index) => <div key={index}>{text}</div>) : "None";
  const disks = vm.disks.map(({ file, capacity_bytes: size, bus }) =>
    [file ?? "Blank", size === null ? "size not yet known" : bytes(size), bus].join(" · "),
  );
  const nics = vm.nics.map(({ source_network, network, model, mac }) =>
    [`${source_network} to ${network}`, model, mac ?? "new MAC address"].join(" · "),
  );
  const boot = [vm.firmware.toUpperCase(), vm.secure_boot && "Secure Boot", vm.tpm && "TPM"];
  return (
    <div class="stack" role="group" aria-label={vm.name}>
      <strong>
        <bdi>{vm.name}</bdi>
      </strong>
      <Facts
        facts={{
          "Goes to": plan.host ? `${plan.host}, on ${plan.datastore}` : "Nowhere yet",
          Machine: [count(vm.vcpus, "vCPU"), mib(vm.memory_mib), ...boot]
            .filter(Boolean)
            .join(" · "),
          Disks: lines([...disks, ...(vm.disc ? [`${vm.disc} · CD-ROM`] : [])]),
          Adapters: lines(nics),
        }}
      />
      {vm.lost.length > 0 && (
        <Notice tone="warning" title="Not carried over">
          <Sentences whole of={vm.lost} />
        </Notice>
      )}
    </div>
  );
}
