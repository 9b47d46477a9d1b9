import { Database } from "lucide-preact";
import { api } from "../../api/client";
import type { Cluster, Declaration, Member } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { ObjectLink } from "../../components/ObjectLink";
import { Status } from "../../components/Status";
import { datastores } from "../../state/inventory";
import { pageOf } from "../../state/location";
import { useReading } from "../../state/reading";
import { exportText, KINDS, mountState } from "../datastores/state";
import { applyDeclaration, declareDatastore, withdrawDeclaration } from "./declaring";

const COLUMNS: ListColumn<Member>[] = [
  {
    title: "Member",
    width: 200,
    value: ({ host }) => host,
    cell: ({ host, host_id }) => <ObjectLink kind="host" id={host_id} name={host} />,
  },
  {
    title: "As mounted",
    width: 220,
    value: ({ state }) => state,
    cell: (member) => <Status {...mountState(member)} />,
  },
  { title: "Detail", look: "sentence", cell: ({ detail }) => detail },
];

export function Declarations({ cluster }: { cluster: Cluster }) {
  const { id } = cluster;
  const reading = useReading(() => api.list_declarations({ id }), [id]);
  const declare = <ActionButton tone="primary" action={declareDatastore(cluster)} />;
  return (
    <Loaded reading={reading}>
      {({ items }) =>
        items.length === 0 ? (
          <Card flush>
            <Empty icon={Database} title="No datastore is declared" action={declare}>
              Declare one, and every present and future member gets it. Those that were added host
              by host are under <a href="/datastores">Storage</a>.
            </Empty>
          </Card>
        ) : (
          <>
            <div>{declare}</div>
            {items.map((each) => (
              <Declared key={each.datastore_id} cluster={cluster} declaration={each} />
            ))}
          </>
        )
      }
    </Loaded>
  );
}

function Declared({ cluster, declaration }: { cluster: Cluster; declaration: Declaration }) {
  const { datastore_id, name, kind, nfs, path, members } = declaration;
  const aside = [applyDeclaration, withdrawDeclaration].map((make, index) => (
    <ActionButton key={index} small action={make(cluster, declaration)} />
  ));
  return (
    <Card title={name} aside={aside} flush>
      <p class="toolbar">
        Declared: <code class="truncate">{nfs ? exportText(nfs) : `${KINDS[kind]} ${path}`}</code>
        {datastores.value.some(({ id }) => id === datastore_id) && (
          <a class="push" href={pageOf("datastore", datastore_id)}>
            Open the datastore
          </a>
        )}
      </p>
      <ListTable
        label={`Members with ${name}`}
        rows={members}
        columns={COLUMNS}
        keyOf={({ host_id }) => host_id}
        isStale={({ stale }) => stale}
        empty={<p class="card-body muted">The cluster has no members.</p>}
      />
    </Card>
  );
}
