import { ChartPie, Database, Disc3, HardDrive, Server } from "lucide-preact";
import { api } from "../../api/client";
import type { Datastore, Image, Mount } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { Empty } from "../../components/Empty";
import { Figure, Figures } from "../../components/Figure";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { Menu } from "../../components/Menu";
import { Meter, share } from "../../components/Meter";
import { Notice } from "../../components/Notice";
import { ObjectLink } from "../../components/ObjectLink";
import { Page } from "../../components/Page";
import { Status } from "../../components/Status";
import { hosts } from "../../state/inventory";
import { pageOf } from "../../state/location";
import { useReading } from "../../state/reading";
import { count, mib, number } from "../../text/units";
import { hciPage } from "../hci/state";
import { deployController } from "../hosts/DeployController";
import { TaskHistory } from "../records/TaskTable";
import { createVm } from "../vms/create/CreateVm";
import { VmTable } from "../vms/VmTable";
import {
  deleteImage,
  downloadImage,
  removeDatastore,
  renameDatastore,
  uploadImage,
} from "./actions";
import { isIso } from "./choices";
import { Files } from "./Files";
import { Orphans } from "./Orphans";
import { datastoreState, exportText, fullName, isReady, KINDS, mountState, spaceOf } from "./state";
import { Uploads } from "./Uploads";

type Props = { datastore: Datastore };

export function DatastorePage({ id }: { id: string }) {
  const reading = useReading(() => api.get_datastore({ id }), [id]);
  return (
    <Loaded reading={reading}>{(datastore) => <DatastoreView datastore={datastore} />}</Loaded>
  );
}

function DatastoreView({ datastore }: Props) {
  const { id, stale } = datastore;
  const panels = {
    Summary: (
      <>
        {datastore.kind === "hci" && <Pooled datastore={datastore} />}
        <Space datastore={datastore} />
        <Mounts datastore={datastore} />
        <Uploads datastore={datastore} />
        <Images datastore={datastore} />
      </>
    ),
    VMs: <VmTable scope={{ datastore_id: id }} create={createVm({ datastore })} />,
    Files: <Files datastore={datastore} />,
    Orphans: <Orphans datastore={datastore} />,
    Tasks: <TaskHistory targetId={id} />,
  };
  return (
    <Page
      icon={Database}
      title={fullName(datastore)}
      above={[{ label: "Datastores", href: "/datastores" }]}
      status={<Status {...datastoreState(datastore)} />}
      stale={stale}
      actions={
        <>
          <ActionButton tone="primary" action={uploadImage(datastore)} />
          <Menu
            label="Actions"
            actions={[
              createVm({ datastore }),
              downloadImage(datastore),
              renameDatastore(datastore),
              removeDatastore(datastore),
            ]}
          />
        </>
      }
      notices={
        stale && (
          <Notice tone="warning" title="No host can read this datastore now">
            Its space is unknown, and its images are those last seen.
          </Notice>
        )
      }
      tabs={{ href: pageOf("datastore", id), panels }}
    />
  );
}

function Pooled({ datastore: { mounts } }: Props) {
  const member = hosts.value.find(
    ({ id, cluster_id }) => cluster_id && mounts.some(({ host_id }) => host_id === id),
  );
  return (
    <Notice tone="info">
      This datastore is pooled from the hosts' own disks.{" "}
      {member?.cluster_id && (
        <>
          Its health, hosts and disks are on the{" "}
          <a href={hciPage(member.cluster_id)}>HCI tab of {member.cluster}</a>.
        </>
      )}
    </Notice>
  );
}

function Space({ datastore }: Props) {
  const { mounts, kind, nfs, disk_id } = datastore;
  const space = spaceOf(datastore);
  const source = nfs ? exportText(nfs) : disk_id ? `Disk ${disk_id}` : KINDS[kind];
  const used = space ? space.capacity_mib - space.free_mib : 0;
  return (
    <Figures>
      <Figure
        label="Used"
        icon={ChartPie}
        value={space && mib(used)}
        unit={`of ${mib(space?.capacity_mib ?? 0)}`}
      >
        <Meter label="Space in use" percent={space && share(used, space.capacity_mib)} />
      </Figure>
      <Figure label="Free" icon={HardDrive} value={space && mib(space.free_mib)} />
      <Figure
        label="Ready on"
        icon={Server}
        value={mounts.every(({ stale }) => stale) ? null : number(mounts.filter(isReady).length)}
        unit={`of ${count(mounts.length, "host")}`}
      >
        <small class="truncate" title={source}>
          {source}
        </small>
      </Figure>
    </Figures>
  );
}

function Mounts({ datastore }: Props) {
  const columns: ListColumn<Mount>[] = [
    {
      title: "Host",
      width: 200,
      value: ({ host }) => host,
      cell: ({ host, host_id }) => <ObjectLink kind="host" id={host_id} name={host} />,
    },
    {
      title: "State",
      width: 220,
      value: ({ state }) => state,
      cell: (mount) => <Status {...mountState(mount)} />,
    },
    {
      title: "Directory",
      look: "sentence",
      cell: ({ path, detail }) => (
        <>
          <code>{path}</code>
          <p class="muted">{detail}</p>
        </>
      ),
    },
    {
      title: "Actions",
      width: 130,
      look: "actions",
      cell: (mount) => <ActionButton small action={removeDatastore(datastore, mount)} />,
    },
  ];
  return (
    <Card title="As each host sees it" flush>
      <ListTable
        label="Hosts"
        rows={datastore.mounts}
        columns={columns}
        keyOf={({ host_id }) => host_id}
        isStale={({ stale }) => stale}
        empty={null}
      />
    </Card>
  );
}

function Images({ datastore }: Props) {
  const columns: ListColumn<Image>[] = [
    {
      title: "Name",
      value: ({ name }) => name,
      cell: ({ name }) => <bdi title={name}>{name}</bdi>,
    },
    { title: "Format", width: 100, value: ({ format }) => format, cell: ({ format }) => format },
    {
      title: "Size",
      width: 120,
      look: "number",
      value: (image) => image.capacity_mib,
      cell: (image) => mib(image.capacity_mib),
    },
    actionsColumn(
      (image) => image.name,
      (image) => [
        createVm({ datastore, image }),
        ...(standalone.value && isIso(image) ? [deployController(image)] : []),
        deleteImage(datastore, image),
      ],
    ),
  ];
  const empty = (
    <Empty icon={Disc3} title="No images" action={<ActionButton action={uploadImage(datastore)} />}>
      Upload a qcow2 or raw disk image, or an ISO, and create VMs from it.
    </Empty>
  );
  return (
    <Card title="Images" flush>
      <ListTable
        label="Images"
        rows={datastore.images}
        columns={columns}
        keyOf={({ id }) => id}
        empty={empty}
      />
    </Card>
  );
}
