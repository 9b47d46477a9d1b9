import { MapPin } from "lucide-preact";
import { api } from "../../api/client";
import type { ClusterStretch, VmCover } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { byName, SelectField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { ObjectLink } from "../../components/ObjectLink";
import { Observed } from "../../components/Status";
import { useValue } from "../../components/value";
import { coverState, dataSites, siteName, useStretch, type Props } from "./state";

const preferSite = (stretch: ClusterStretch, cover: VmCover): Action => ({
  label: "Prefer a site…",
  icon: MapPin,
  operation: "prefer_site",
  run: () => openDialog(<PreferSite stretch={stretch} cover={cover} />),
});

function PreferSite({ stretch, cover }: Props & { cover: VmCover }) {
  const site = useValue(cover.preferred_site_id ?? "");
  const sites = dataSites(stretch).map(byName);
  return (
    <FormDialog
      title={`Preferred site of ${cover.vm}`}
      verb="Save"
      operation="prefer_site"
      onSubmit={() => api.prefer_site({ id: cover.vm_id, site_id: site.value || null })}
    >
      <SelectField
        name="site_id"
        label="Site"
        hint="It is placed there when it can be. A preference never keeps it down."
        choices={[{ value: "", label: "Either" }, ...sites]}
        {...site}
      />
    </FormDialog>
  );
}

function Covered({ covered, reason, protected: restarts }: VmCover) {
  return (
    <>
      <Observed state={coverState(covered)} />
      <small class="beneath">
        {reason} {covered && !restarts && "It is not protected, so HA would not restart it."}
      </small>
    </>
  );
}

/** What is not covered comes first, then what is not known to be. */
const rank = ({ covered }: VmCover) => (covered === null ? 1 : covered ? 2 : 0);

export function Cover({ stretch }: Props) {
  const site = (vm: VmCover) => siteName(stretch, vm.site_id) ?? "None";
  const preferred = (vm: VmCover) => siteName(stretch, vm.preferred_site_id) ?? "Either";
  const columns: ListColumn<VmCover>[] = [
    {
      title: "VM",
      width: 180,
      value: ({ vm }) => vm,
      cell: ({ vm, vm_id }) => <ObjectLink kind="vm" id={vm_id} name={vm} />,
    },
    { title: "Site", width: 110, value: site, cell: site },
    { title: "Prefers", width: 110, value: preferred, cell: preferred },
    {
      title: "If its site is lost",
      look: "sentence",
      value: rank,
      cell: (vm) => <Covered {...vm} />,
    },
    actionsColumn(
      (vm) => vm.vm,
      (vm) => [preferSite(stretch, vm)],
    ),
  ];
  return (
    <Card title="VMs" flush>
      <ListTable
        label="Cover of each VM"
        filter="Filter VMs"
        rows={stretch.vms.toSorted((a, b) => rank(a) - rank(b))}
        columns={columns}
        keyOf={({ vm_id }) => vm_id}
        presorted
        empty={<p class="card-body muted">The cluster has no VMs.</p>}
      />
    </Card>
  );
}

/** For a VM's own page. It is nothing unless the cluster has sites. */
export function VmSite({ id, clusterId }: { id: string; clusterId: string }) {
  const reading = useStretch(clusterId);
  const cover = reading.data?.vms.find(({ vm_id }) => vm_id === id);
  if (!cover || !reading.data?.sites.length) return null;
  return (
    <Loaded reading={reading}>
      {(stretch) => (
        <Card title="Site" aside={<ActionButton small action={preferSite(stretch, cover)} />}>
          <Facts
            facts={{
              "Is at": siteName(stretch, cover.site_id) ?? "None",
              Prefers: siteName(stretch, cover.preferred_site_id) ?? "Either",
              "If its site is lost": <Covered {...cover} />,
            }}
          />
        </Card>
      )}
    </Loaded>
  );
}
