import { Server } from "lucide-preact";
import type { Host } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { fleet, ownEstate, type Owned } from "../../state/fleet";
import { inventory } from "../../state/inventory";
import { createCluster } from "../clusters/actions";
import { addHost } from "./actions";
import { HostTable } from "./HostTable";

function Hosts({ own }: { own: Host[] }) {
  const hosts: Owned<Host>[] = [
    ...own.map((host) => ({ ...host, estate: ownEstate.value })),
    ...fleet.value.farHosts,
  ];
  return <HostTable hosts={hosts} filter />;
}

export function HostsPage() {
  const actions = (
    <>
      <ActionButton action={createCluster} />
      <ActionButton tone="primary" action={addHost()} />
    </>
  );
  return (
    <Page icon={Server} title="Hosts" actions={actions}>
      <Card flush>
        <Loaded reading={inventory.value}>{({ hosts }) => <Hosts own={hosts} />}</Loaded>
      </Card>
    </Page>
  );
}
