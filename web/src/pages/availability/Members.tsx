import type { HaMember, MemberLease, WatchdogStatus } from "../../api/generated/records";
import { Card } from "../../components/Card";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Sentences } from "../../components/Sentences";
import { Status, type State, type Tone } from "../../components/Status";
import { few } from "../../text/lists";
import { capitalised, count } from "../../text/units";
import { memberColumn, MemberState, NO_MEMBERS } from "../clusters/members";

const LEASE_TONES: Record<MemberLease["state"], Tone> = {
  starting: "busy",
  renewing: "good",
  slow: "warning",
  promised: "warning",
  fencing: "bad",
  lapsed: "bad",
};

const LOCKING: Record<MemberLease["locking"], string> = {
  none: "",
  unproven: "NFS locks are not proven.",
  enforced: "The NFS server enforces locks.",
  permanent: "NFS 3 locks never expire.",
};

const staleFor = ({ stale, age_s }: HaMember) => (stale ? age_s : undefined);

function watchdogState(watchdog: WatchdogStatus | null): State {
  if (!watchdog) return { label: "Unknown", tone: "warning" };
  if (watchdog.kind === "absent") return { label: "Absent", tone: "warning" };
  if (!watchdog.armed) return { label: "Disarmed", tone: "neutral" };
  return { label: "Armed", tone: watchdog.kind === "hardware" ? "good" : "warning" };
}

function Watchdog({ member }: { member: HaMember }) {
  const { watchdog } = member;
  return (
    <>
      <Status {...watchdogState(watchdog)} staleFor={staleFor(member)} />
      {watchdog && (
        <p class="muted">
          {watchdog.kind !== "absent" && `${capitalised(watchdog.kind)}: ${watchdog.identity}. `}
          {watchdog.detail}
        </p>
      )}
    </>
  );
}

function Lease({ lease, member }: { lease: MemberLease; member: HaMember }) {
  const { state, seen_by, takers } = lease;
  return (
    <li>
      <div class="badges">
        <Status label={capitalised(state)} tone={LEASE_TONES[state]} staleFor={staleFor(member)} />
        <bdi class="truncate">{lease.datastore}</bdi>
        <span class="muted truncate">{count(lease.held_vms, "VM")} held</span>
      </div>
      <p class="muted">
        {lease.detail} {LOCKING[lease.locking]}
      </p>
      <p class="muted">Heartbeat seen by: {few(seen_by, 2) || "no host"}</p>
      <p class="muted">May take over: {few(takers, 2) || "no host"}</p>
    </li>
  );
}

const COLUMNS: ListColumn<HaMember>[] = [
  memberColumn(),
  { title: "State", width: 176, look: "sentence", cell: (member) => <MemberState {...member} /> },
  { title: "Watchdog", width: 200, look: "sentence", cell: (each) => <Watchdog member={each} /> },
  {
    title: "Leases",
    look: "sentence",
    cell: (member) => (
      <>
        <ul>
          {member.leases.map((lease) => (
            <Lease key={lease.datastore_id} lease={lease} member={member} />
          ))}
        </ul>
        {member.leases.length === 0 && <p class="muted">None reported.</p>}
        <Sentences tone="warning" of={member.reasons} />
      </>
    ),
  },
  {
    title: "Protected",
    width: 96,
    look: "number",
    value: ({ protected_vms }) => protected_vms,
    cell: ({ protected_vms }) => count(protected_vms, "VM"),
  },
];

export function Members({ members }: { members: HaMember[] }) {
  return (
    <Card title="Watchdogs and leases" flush>
      <ListTable
        label="Watchdogs and leases"
        rows={members}
        columns={COLUMNS}
        keyOf={({ host_id }) => host_id}
        isStale={({ stale }) => stale}
        empty={NO_MEMBERS}
      />
    </Card>
  );
}
