import { Folder, Monitor, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Request } from "../../api/client";
import type { Vm } from "../../api/generated/records";
import { standalone } from "../../api/role";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { Empty } from "../../components/Empty";
import { Select } from "../../components/Field";
import { Loaded } from "../../components/Loaded";
import { Menu } from "../../components/Menu";
import { ObjectLink } from "../../components/ObjectLink";
import { Status } from "../../components/Status";
import { Table, type Column, type Selection } from "../../components/Table";
import { Filter, NoMatch, PAGE_ROWS, Pager, useSettled } from "../../components/TableTools";
import { observed } from "../../state/connection";
import { federated, listVms, type Owned } from "../../state/fleet";
import { askOffset, offsetAsked, query, setQuery } from "../../state/location";
import { outdatedSince, useReading } from "../../state/reading";
import { capitalised, count, mib, sum } from "../../text/units";
import { ProtectionMark } from "../availability/protection";
import { ESTATE_COLUMN, estateAsked, EstateFilter, Gaps } from "../fleet/gaps";
import { migrate } from "../migration/actions";
import { morePower, moveToFolder, remove, shutDown, start } from "./actions";
import { cloneVm } from "./CloneVm";
import { createVm } from "./create/CreateVm";
import { editVm } from "./EditVm";
import { Tags } from "./Tags";
import { VM_TONES, vmState } from "./state";

/** A state that is only remembered also gives its age. */
const AGED_STATE_PX = 210;

type Listing = Request<"list_vms">;

export function diskSize({ disks }: Vm): string | null {
  if (disks.some((disk) => disk.capacity_mib === null)) return null;
  return disks.length === 0 ? "None" : mib(sum(disks, (disk) => disk.capacity_mib ?? 0));
}

function atHome(action: Action, vms: Owned<Vm>[]): Action {
  const far = vms.find((vm) => vm.far);
  return far
    ? { ...action, blocked: `Only the estate ${far.estate} can do that to its VMs.` }
    : action;
}

const rowActions = (vm: Vm) => [
  start([vm]),
  shutDown([vm]),
  ...morePower([vm]),
  editVm(vm),
  ...[migrate([vm]), cloneVm(vm), remove([vm])].map((action) => atHome(action, [vm])),
];

const COLUMNS: Column<Owned<Vm>, NonNullable<Listing["sort"]>>[] = [
  {
    title: "Name",
    sortKey: "name",
    cell: (vm) => (
      <div class="named">
        <ObjectLink kind="vm" {...vm} />
        <Tags tags={vm.tags} />
      </div>
    ),
  },
  ESTATE_COLUMN,
  { title: "State", sortKey: "state", width: 124, cell: (vm) => <Status {...vmState(vm)} /> },
  {
    title: "Host",
    sortKey: "host",
    width: 160,
    cell: (vm) => <ObjectLink kind="host" id={vm.host_id} name={vm.host} />,
  },
  { title: "HA", width: 48, cell: (vm) => <ProtectionMark vm={vm} /> },
  { title: "vCPUs", sortKey: "vcpus", width: 80, look: "number", cell: (vm) => vm.vcpus },
  {
    title: "Memory",
    sortKey: "memory_mib",
    width: 92,
    look: "number",
    cell: (vm) => mib(vm.memory_mib),
  },
  { title: "Disks", width: 92, look: "number", cell: (vm) => diskSize(vm) ?? "Unknown" },
  actionsColumn((vm) => vm.name, rowActions),
];

const STATES = Object.keys(VM_TONES) as Vm["state"][];
const STATE_CHOICES = [
  { value: "", label: "Any state" },
  ...STATES.map((value) => ({ value, label: capitalised(value) })),
  { value: "template", label: "Templates" },
];

/** The view that the address asks for. Anything unknown in it is ignored. */
function useView() {
  const asked = query.value;
  const text = asked.get("search") ?? "";
  return {
    text,
    search: useSettled(text).trim() || undefined,
    tag: asked.get("tag") ?? undefined,
    folder: asked.get("folder") ?? undefined,
    template: asked.get("state") === "template" || undefined,
    state: STATES.find((state) => state === asked.get("state")),
    sort: COLUMNS.find(({ sortKey }) => sortKey === asked.get("sort"))?.sortKey ?? "name",
    descending: asked.has("descending"),
    offset: offsetAsked(),
  };
}

const changeView = (changes: Record<string, string>) => setQuery({ offset: "", ...changes });

/** Only rows on screen count as selected, so an action never reaches a VM that is out of sight. */
function useSelection(rows: Vm[]): [Vm[], Selection<Vm>] {
  const [ids, setIds] = useState<string[]>([]);
  const has = (vm: Vm) => ids.includes(vm.id);
  const set = (changed: Vm[], on: boolean) =>
    setIds(rows.filter((vm) => (changed.includes(vm) ? on : has(vm))).map(({ id }) => id));
  return [rows.filter(has), { has, set, nameOf: ({ name }) => name }];
}

interface Props {
  scope?: Pick<Listing, "host_id" | "cluster_id" | "datastore_id">;
  create?: Action;
}

export function VmTable({ scope: { host_id, cluster_id, datastore_id } = {}, create }: Props) {
  const { text, search, tag, folder, template, state, sort, descending, offset } = useView();
  const merged = federated.value && !(host_id ?? cluster_id ?? datastore_id);
  const estate_id = merged ? estateAsked() : undefined;
  const reading = useReading(async () => {
    const filter = { host_id, cluster_id, datastore_id, search, tag, folder, template, state };
    const page = await listVms(merged, {
      ...filter,
      estate_id,
      sort,
      descending,
      offset,
      limit: PAGE_ROWS,
    });
    return {
      ...page,
      filtered: Boolean(search ?? tag ?? folder ?? template ?? state ?? estate_id),
    };
  }, [
    merged,
    estate_id,
    host_id,
    cluster_id,
    datastore_id,
    search,
    tag,
    folder,
    template,
    state,
    sort,
    descending,
    offset,
  ]);
  const [selected, selection] = useSelection(reading.data?.items ?? []);
  const anyProtected = !standalone.value && reading.data?.items.some((vm) => vm.protected);
  const leftOut = [host_id && "Host", !anyProtected && "HA", merged ? "Disks" : "Estate"];

  const aged =
    !observed.value ||
    outdatedSince(reading) !== null ||
    reading.data?.items.some((vm) => vm.stale);
  const columns = COLUMNS.filter(({ title }) => !leftOut.includes(title)).map((column) =>
    aged && column.sortKey === "state" ? { ...column, width: AGED_STATE_PX } : column,
  );
  const creating = create ?? createVm();

  const none = (
    <Empty
      icon={Monitor}
      title="No VMs here yet"
      action={<ActionButton tone="primary" action={creating} />}
    >
      Create one from a disk image, or with a blank disk. {creating.blocked}
    </Empty>
  );
  return (
    <Card flush>
      <div class="toolbar">
        <Filter label="Filter VMs" value={text} onChange={(search) => changeView({ search })} />
        <Select
          aria-label="State"
          choices={STATE_CHOICES}
          value={template ? "template" : (state ?? "")}
          onChange={(state) => changeView({ state })}
        />
        {merged && <EstateFilter />}
        {tag && (
          <button
            type="button"
            class="tag"
            aria-label={`Show all VMs, not only those tagged ${tag}`}
            onClick={() => changeView({ tag: "" })}
          >
            <bdi class="truncate">{tag}</bdi> <X />
          </button>
        )}
        {folder && (
          <button
            type="button"
            class="tag"
            aria-label={`Show all VMs, not only those in the folder ${folder}`}
            onClick={() => changeView({ folder: "" })}
          >
            <Folder /> <bdi class="truncate">{folder}</bdi> <X />
          </button>
        )}
        <span class="muted" role="status">
          {selected.length > 0 && `${selected.length} selected of `}
          {reading.data && count(reading.data.total, "VM")}
        </span>
        <div class="push row" role="group" aria-label="Selected VMs">
          <ActionButton small action={start(selected)} />
          <ActionButton small action={shutDown(selected)} />
          <Menu small label="Power" actions={morePower(selected)} />
          <Menu
            small
            label="More"
            actions={[
              atHome(migrate(selected), selected),
              moveToFolder(selected),
              atHome(remove(selected), selected),
            ]}
          />
        </div>
      </div>
      <Loaded reading={reading}>
        {({ items, total, gaps, filtered }) => (
          <>
            <Gaps of={gaps} />
            <Table
              label="VMs"
              rows={items}
              columns={columns}
              keyOf={({ id }) => id}
              isStale={({ stale }) => stale}
              order={{ key: sort, descending }}
              onOrder={(to) => changeView({ sort: to.key, descending: to.descending ? "1" : "" })}
              selection={selection}
              empty={
                filtered ? (
                  <NoMatch
                    onClear={() =>
                      changeView({ search: "", tag: "", folder: "", state: "", estate: "" })
                    }
                  />
                ) : (
                  none
                )
              }
            />
            <Pager offset={offset} total={total} onOffset={askOffset} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
