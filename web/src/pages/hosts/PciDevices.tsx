import { CircuitBoard } from "lucide-preact";
import { api } from "../../api/client";
import type { IommuGroup } from "../../api/generated/records";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { ObjectLink } from "../../components/ObjectLink";
import { Retake, Taken } from "../../components/Snapshot";
import { useSnapshot } from "../../state/snapshot";
import { NO_IOMMU } from "../vms/hardware/PciChooser";

function VmLink({ id }: { id: string }) {
  const { data } = useSnapshot((stop) => api.get_vm({ id }, stop), [id]);
  return <ObjectLink kind="vm" id={id} name={data?.name ?? id} />;
}

const COLUMNS: ListColumn<IommuGroup>[] = [
  { title: "Group", width: 80, value: ({ number }) => number, cell: ({ number }) => number },
  {
    title: "Devices",
    look: "sentence",
    cell: ({ devices }) =>
      devices.map(({ address, name, kind, ids, driver }) => (
        <p key={address}>
          <code>{address}</code> {name}{" "}
          <span class="muted">{[kind, ids, driver || "no driver"].join(" · ")}</span>
        </p>
      )),
  },
  {
    title: "Passthrough",
    width: 300,
    look: "sentence",
    value: ({ refusal }) => refusal,
    cell: ({ refusal, vm_ids }) => (
      <>
        <p class={refusal ? "muted" : undefined}>
          {refusal || (vm_ids.length > 0 ? "Given to:" : "Available")}
        </p>
        {vm_ids.map((id) => (
          <VmLink key={id} id={id} />
        ))}
      </>
    ),
  },
];

export function PciDevices({ id }: { id: string }) {
  const found = useSnapshot((stop) => api.list_host_pci({ id }, stop), [id]);
  const empty = (
    <Empty icon={CircuitBoard} title="No device can be passed through">
      {NO_IOMMU}
    </Empty>
  );
  return (
    <Card title="IOMMU groups" aside={<Retake snapshot={found} />} flush>
      <Taken snapshot={found}>
        {({ groups }) => (
          <ListTable
            label="IOMMU groups"
            rows={groups}
            columns={COLUMNS}
            keyOf={({ number }) => number}
            empty={empty}
          />
        )}
      </Taken>
    </Card>
  );
}
