import { api } from "../../api/client";
import type { Fit, Vm } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { choicesOf, SelectField } from "../../components/Field";
import { Notice } from "../../components/Notice";
import { ObjectLink } from "../../components/ObjectLink";
import { Sentences } from "../../components/Sentences";
import { Retake, Taken } from "../../components/Snapshot";
import { useValue } from "../../components/value";
import { Wizard } from "../../components/Wizard";
import { useSnapshot } from "../../state/snapshot";
import { underWay } from "../../state/tasks";
import { reportSuccess } from "../../state/toasts";
import { datastoreChoice, offered, readableFrom } from "../datastores/choices";
import { POWERED } from "../vms/state";
import { Destinations, fits, fitsWithCopy } from "./Destinations";
import { InTheClear, LimitFields, limitsRequest, USUAL_LIMITS } from "./fields";

const KINDS = { host: "Host", datastore: "Datastore", both: "Host and datastore" };
type Kind = keyof typeof KINDS;

/** Where its files could go, from this host. */
export const datastoresFor = (hostId: string, vms: Vm[]) =>
  readableFrom(hostId)
    .filter(({ id }) => vms.some((vm) => vm.disks.find(({ own }) => own)?.datastore_id !== id))
    .map(datastoreChoice);

/** How every host fits with the disks left where they are, and the chosen one with them moved. */
function useFits(id: string, toHost: boolean, host_id: string, datastore_id: string) {
  const all = useSnapshot(
    async (stop) => (toHost ? api.check_migration({ id }, stop) : null),
    [id, toHost],
  );
  const exact = useSnapshot(
    async (stop) =>
      host_id && datastore_id ? api.check_migration({ id, host_id, datastore_id }, stop) : null,
    [id, host_id, datastore_id],
  );
  // The datastore has been chosen, so only its reasons can still count against the host.
  const judged = exact.data?.hosts.map((fit) => ({ ...fit, needs_datastore: false })) ?? [];
  const rank = (fit: Fit) => (fits(fit) ? 0 : fitsWithCopy(fit) ? 1 : 2);
  const hosts = (all.data?.hosts ?? [])
    .toSorted((a, b) => rank(a) - rank(b))
    .map((fit) => judged.find((each) => each.host_id === fit.host_id) ?? fit);
  const again = () => [all, exact].forEach((snapshot) => snapshot.again());
  return { all: { ...all, again }, exact, hosts, reasons: (exact.data ?? all.data)?.reasons ?? [] };
}

export function MigrateVm({ vm }: { vm: Vm }) {
  const form = useValue({
    kind: (standalone.value ? "datastore" : "host") as Kind,
    hostId: "",
    datastoreId: "",
  });
  const limits = useValue(USUAL_LIMITS);
  const { kind, hostId, datastoreId } = form.value;
  const [toHost, toDatastore] = [kind !== "datastore", kind !== "host"];
  const { all, exact, hosts, reasons } = useFits(vm.id, toHost, hostId, datastoreId);
  const chosen = hosts.find(({ host_id }) => host_id === hostId);
  const datastores = datastoresFor(toHost ? hostId : vm.host_id, [vm]);

  const blocked =
    (toHost && !chosen && "Choose a host.") ||
    (toDatastore && !datastoreId && "Choose a datastore.") ||
    (kind === "both" && exact.busy && "The host and the datastore are being checked.") ||
    (reasons.length > 0 && "The VM cannot move to any host.") ||
    (chosen && !exact.error && !fits(chosen) && `${chosen.host} does not fit.`);

  async function migrate() {
    const to = { host_id: hostId || null, datastore_id: datastoreId || null };
    const task = await api.migrate_vm({ id: vm.id, ...to, ...limitsRequest(limits.value) });
    await underWay(task, ({ target, warning }) =>
      reportSuccess("The VM has moved", warning || <ObjectLink {...target} />),
    );
  }

  // A stopped VM's files go by the control channel, which is always encrypted.
  const clear = all.data?.live && chosen && !chosen.encrypted && <InTheClear />;
  const destination = (
    <>
      <div class="field-row">
        {!standalone.value && (
          <SelectField
            name="kind"
            label="Change its"
            hint={`It is on ${vm.host}, and ${POWERED.includes(vm.state) ? "is not stopped for the move" : `stays ${vm.state}`}.`}
            choices={choicesOf(KINDS)}
            value={kind}
            onChange={(kind) =>
              form.onChange({ kind, hostId: kind === "datastore" ? "" : hostId, datastoreId: "" })
            }
          />
        )}
        {toDatastore && (
          <SelectField
            name="datastore_id"
            label="Datastore"
            hint={
              datastores.length === 0
                ? "The host can read no other datastore."
                : "Its disks and snapshots are copied there."
            }
            choices={
              toHost && !hostId
                ? offered("Choose a host first", [], "")
                : offered("Choose one", datastores, datastoreId)
            }
            value={datastoreId}
            onChange={(datastoreId) => form.onChange({ ...form.value, datastoreId })}
          />
        )}
      </div>
      {reasons.length > 0 && (
        <Notice tone="bad" title="It cannot move to any host">
          <Sentences of={reasons} />
        </Notice>
      )}
      {exact.error && <Notice tone="warning">{exact.error.message}</Notice>}
      {toHost && (
        <>
          <Taken snapshot={all} waiting="Checking every host…">
            {() => (
              <Destinations
                hosts={hosts}

                value={hostId}
                onChange={(to) => {
                  const needs = hosts.some((fit) => fit.host_id === to && fit.needs_datastore);
                  form.onChange({ kind: needs ? "both" : kind, hostId: to, datastoreId: "" });
                }}
              />
            )}
          </Taken>
          {clear}
          <div class="row">
            <Retake snapshot={all} />
          </div>
        </>
      )}
    </>
  );
  return (
    <Wizard
      title={`Migrate ${vm.name}`}
      verb="Migrate"
      operation="migrate_vm"
      blocked={blocked}
      steps={[
        { title: "Destination", fields: /^(host|datastore)_id$/, panel: destination },
        {
          title: "Limits",
          fields: /^(bandwidth_mib|deadline_s)$/,
          panel: (
            <>
              {clear}
              <LimitFields toHost={toHost} {...limits} />
            </>
          ),
        },
      ]}
      onSubmit={migrate}
    />
  );
}
