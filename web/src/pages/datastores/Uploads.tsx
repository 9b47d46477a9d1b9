import { Play } from "lucide-preact";
import { api } from "../../api/client";
import type { Datastore, Upload } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { openDialog } from "../../components/Dialog";
import { removal } from "../../components/removal";
import { Table, type Column } from "../../components/Table";
import { bytes } from "../../text/units";
import { unreadable } from "./state";
import { UploadImage } from "./UploadImage";

const actionsOf = (datastore: Datastore, upload: Upload): Action[] => [
  {
    label: "Resume…",
    icon: Play,
    operation: "upload_image",
    blocked: unreadable(datastore),
    run: () => openDialog(<UploadImage datastore={datastore} resuming={upload} />),
  },
  removal(
    "Discard",
    "upload",
    "discard_upload",
    () => api.discard_upload({ id: datastore.id, upload_id: upload.id }),
    <>
      What has arrived of <strong>{upload.name}</strong> ({bytes(upload.received_bytes)}) will be
      deleted.
    </>,
    { blocked: unreadable(datastore) },
  ),
];

export function Uploads({ datastore }: { datastore: Datastore }) {
  if (datastore.uploads.length === 0) return null;
  const columns: Column<Upload>[] = [
    { title: "Name", cell: ({ name }) => <bdi title={name}>{name}</bdi> },
    { title: "Format", width: 100, cell: ({ format }) => format },
    {
      title: "Received",
      width: 200,
      look: "number",
      cell: (each) => `${bytes(each.received_bytes)} of ${bytes(each.size_bytes)}`,
    },
    actionsColumn(
      (each) => `the upload of ${each.name}`,
      (each) => actionsOf(datastore, each),
    ),
  ];
  return (
    <Card title="Unfinished uploads" flush>
      <Table
        label="Unfinished uploads"
        rows={datastore.uploads}
        columns={columns}
        keyOf={({ id }) => id}
        empty={null}
      />
    </Card>
  );
}
