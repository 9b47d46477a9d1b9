import { File, Folder } from "lucide-preact";
import { api } from "../../api/client";
import type { Datastore, StoredFile } from "../../api/generated/records";
import { Card } from "../../components/Card";
import { Breadcrumbs } from "../../components/Page";
import { Retake, Taken } from "../../components/Snapshot";
import { Table, type Column } from "../../components/Table";
import { PAGE_ROWS, Pager } from "../../components/TableTools";
import { askOffset, offsetAsked, pageOf, query } from "../../state/location";
import { useSnapshot } from "../../state/snapshot";
import { moment } from "../../text/times";
import { bytes } from "../../text/units";

export const filesPage = (id: string, path: string) =>
  `${pageOf("datastore", id)}/files${path && `?${new URLSearchParams({ path })}`}`;

export function Files({ datastore: { id, name } }: { datastore: Datastore }) {
  const path = query.value.get("path") ?? "";
  const offset = offsetAsked();
  const listing = useSnapshot(
    (stop) => api.list_files({ id, path, offset, limit: PAGE_ROWS }, stop),
    [id, path, offset],
  );
  const parts = path.split("/").filter(Boolean);
  const crumbs = [name, ...parts].map((label, depth) => ({
    label,
    href: filesPage(id, parts.slice(0, depth).join("/")),
  }));
  const sizeColumn = (title: string, field: "size_bytes" | "used_bytes"): Column<StoredFile> => ({
    title,
    width: 100,
    look: "number",
    cell: (file) => (file.kind === "file" ? bytes(file[field]) : "–"),
  });
  const columns: Column<StoredFile>[] = [
    {
      title: "Name",
      cell: ({ name, kind }) =>
        kind === "folder" ? (
          <a class="object-link" title={name} href={filesPage(id, [...parts, name].join("/"))}>
            <Folder /> <bdi class="truncate">{name}</bdi>
          </a>
        ) : (
          <span class="row" title={name}>
            <File /> <bdi class="truncate">{name}</bdi>
          </span>
        ),
    },
    { title: "Holds", width: 180, cell: ({ label }) => <bdi title={label}>{label}</bdi> },
    sizeColumn("Size", "size_bytes"),
    sizeColumn("On disk", "used_bytes"),
    { title: "Modified", width: 190, cell: ({ modified_at }) => moment(modified_at * 1000) },
  ];
  return (
    <Card flush>
      <div class="toolbar">
        <Breadcrumbs label="Folder" crumbs={crumbs} />
        <div class="push row">
          <Retake snapshot={listing} />
        </div>
      </div>
      <Taken snapshot={listing}>
        {({ items, total }) => (
          <>
            <Table
              label="Files"
              rows={items}
              columns={columns}
              keyOf={({ name }) => name}
              empty={<p class="card-body muted">This folder is empty.</p>}
            />
            <Pager offset={offset} total={total} onOffset={askOffset} />
          </>
        )}
      </Taken>
    </Card>
  );
}
