import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { Candidate, ChosenDisk, Drive, HciPlan } from "../../api/generated/records";
import { Facts } from "../../components/Card";
import { Checkbox } from "../../components/Field";
import { Notice } from "../../components/Notice";
import { Sentences } from "../../components/Sentences";
import { Retake, Taken } from "../../components/Snapshot";
import { Badge } from "../../components/Status";
import { Table, type Column } from "../../components/Table";
import { useSnapshot, type Snapshot } from "../../state/snapshot";
import { count, mib } from "../../text/units";
import "./choosing.css";

type Offered = Drive & Pick<Candidate, "host_id" | "host">;

/** With the serial, so that a disk that was swapped before a refresh is not taken for the other. */
const keyOf = ({ host_id, disk_id, serial }: Offered) => JSON.stringify([host_id, disk_id, serial]);

const drivesOf = ({ host_id, host, drives }: Candidate): Offered[] =>
  drives.filter((drive) => !drive.pool_disk_id).map((drive) => ({ ...drive, host_id, host }));

/** The disks that are ticked on the hosts that are `shown`, and the consent to erase just those. */
export function useDiskChoice(id: string, shown: (host: Candidate) => boolean, single = false) {
  const found = useSnapshot((stop) => api.list_hci_candidates({ id }, stop), [id]);
  const [ticked, setTicked] = useState<string[]>([]);
  const [agreedTo, setAgreedTo] = useState("");
  const hosts = found.data?.hosts.filter(shown) ?? [];
  const eligible = hosts.flatMap(drivesOf).filter(({ refusal }) => !refusal);
  const chosen = eligible.filter((drive) => ticked.includes(keyOf(drive)));
  const keys = chosen.map(keyOf).join();
  return {
    found,
    hosts,
    eligible,
    chosen,
    single,
    disks: chosen.map(({ host_id, disk_id, serial }): ChosenDisk => ({ host_id, disk_id, serial })),
    tick: (drives: Offered[], on: boolean) => {
      const changed = drives.map(keyOf);
      const others = single ? [] : ticked.filter((key) => !changed.includes(key));
      setTicked(on ? [...others, ...changed] : others);
    },
    consent: { value: agreedTo === keys, onChange: (on: boolean) => setAgreedTo(on ? keys : "") },
  };
}

type Props = { choice: ReturnType<typeof useDiskChoice> };

export function DiskChooser({ choice }: Props) {
  const { found, hosts, eligible, chosen, single, tick } = choice;
  return (
    <>
      <div class="row">
        {!single && eligible.length > 1 && (
          <Checkbox
            label={`Use all ${count(eligible.length, "eligible disk")}`}
            value={chosen.length === eligible.length}
            onChange={(on) => tick(eligible, on)}
          />
        )}
        <div class="push row">
          <Retake snapshot={found} />
        </div>
      </div>
      <Taken snapshot={found} waiting="Asking the hosts for their disks…">
        {() => (
          <>
            {eligible.length === 0 && (
              <Notice tone="info" title="There is no eligible disk">
                Only a blank disk can be pooled. Fit one, then refresh.
              </Notice>
            )}
            {hosts.map((host) => (
              <HostDrives key={host.host_id} host={host} choice={choice} />
            ))}
          </>
        )}
      </Taken>
    </>
  );
}

function HostDrives({ host, choice }: Props & { host: Candidate }) {
  const drives = drivesOf(host).sort((a, b) => +Boolean(a.refusal) - +Boolean(b.refusal));
  return (
    <section class="drives" aria-label={host.host}>
      <h3>
        <bdi>{host.host}</bdi>
      </h3>
      {host.problem && <Sentences tone="bad" of={[host.problem]} />}
      {!host.problem && drives.length === 0 && <p class="muted">It has no disk to offer.</p>}
      {drives.map((drive) => (
        <div key={keyOf(drive)} class={drive.refusal ? "drive muted" : "drive"}>
          <Checkbox
            label={[drive.serial || drive.device, drive.model].filter(Boolean).join(" · ")}
            hint={drive.disk_id}
            disabledBecause={drive.refusal}
            value={choice.chosen.some((each) => keyOf(each) === keyOf(drive))}
            onChange={(on) => choice.tick([drive], on)}
          />
          {drive.smart.health === "failing" && <Badge tone="bad">Failing</Badge>}
          <span>{mib(drive.size_mib)}</span>
        </div>
      ))}
    </section>
  );
}

const ERASED: Column<Offered>[] = [
  { title: "Host", width: 110, look: "sentence", cell: ({ host }) => host },
  { title: "Serial", look: "sentence", cell: ({ serial }) => <code>{serial}</code> },
  { title: "Model", look: "sentence", cell: ({ model }) => model },
  { title: "Size", width: 90, look: "number", cell: ({ size_mib }) => mib(size_mib) },
];

export function Erasure({ choice: { chosen, consent } }: Props) {
  if (chosen.length === 0) return <p class="muted">No disk is chosen, so none will be erased.</p>;
  const disks = count(chosen.length, "disk");
  return (
    <>
      <Notice tone="warning" title={`${disks} will be erased`}>
        Whatever is on them is lost for good. A disk whose serial is not the one below is left
        alone.
      </Notice>
      <div class="card">
        <Table label="Disks to erase" rows={chosen} columns={ERASED} keyOf={keyOf} empty={null} />
      </div>
      <Checkbox label={`Erase ${disks}`} hint="I have checked each serial." {...consent} />
    </>
  );
}

export const whyUnconfirmed = ({ consent, chosen }: Props["choice"]) =>
  chosen.length > 0 && !consent.value && "Confirm the disks to erase, in the last step.";

/** Null while no disk is chosen. */
export const usePlan = (id: string, disks: ChosenDisk[], subnet?: string) =>
  useSnapshot(
    async (stop) => (disks.length > 0 ? api.plan_hci({ id, disks, subnet }, stop) : null),
    [id, disks, subnet],
  );

export const whyUnplanned = ({ busy, data, error }: Snapshot<HciPlan | null>) =>
  (busy && "The plan is being made.") || error?.message || data?.refusals[0] || false;

export const whyUnready = (choice: Props["choice"], plan: Snapshot<HciPlan | null>) =>
  (choice.disks.length === 0 && "Choose disks.") || whyUnplanned(plan) || whyUnconfirmed(choice);

export function Plan({ plan }: { plan: Snapshot<HciPlan | null> }) {
  if (plan.data === null) return <p class="muted">Choose disks to see a plan.</p>;
  return (
    <>
      <Taken snapshot={plan} waiting="Planning…">
        {(made) => made && <Planned {...made} />}
      </Taken>
      <div class="row">
        <Retake snapshot={plan} />
      </div>
    </>
  );
}

function Planned(plan: HciPlan) {
  return (
    <>
      {plan.refusals.length > 0 && (
        <Notice tone="bad" title="This cannot be done">
          <Sentences of={plan.refusals} />
        </Notice>
      )}
      <Facts
        facts={{
          "Usable capacity": (
            <>
              <strong>{mib(plan.usable_mib)}</strong>, from {mib(plan.raw_mib)} of disks
            </>
          ),
          Copies: `${plan.copies} of everything`,
          "Memory reserved": `${mib(plan.reserved_memory_mib)}, which VMs cannot use`,
          Network: plan.subnet || "None",
          ...(plan.witness && { Witness: "The controller breaks ties. It holds no data." }),
          ...(plan.survives.length > 0 && { Protection: <Sentences of={plan.survives} /> }),
        }}
      />
      {plan.warnings.length > 0 && (
        <Notice tone="warning">
          <Sentences of={plan.warnings} />
        </Notice>
      )}
    </>
  );
}
