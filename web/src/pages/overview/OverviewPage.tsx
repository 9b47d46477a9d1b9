import { LayoutDashboard } from "lucide-preact";
import { standalone } from "../../api/role";
import { Card } from "../../components/Card";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { Page } from "../../components/Page";
import { inventory } from "../../state/inventory";
import { DatastoreTable } from "../datastores/DatastoreTable";
import { Checklist } from "../first-run/Checklist";
import { HostNotices } from "../hosts/HostNotices";
import { HostTable } from "../hosts/HostTable";
import { HealthSummary } from "../monitoring/HealthSummary";
import { Capacity } from "./Capacity";
import { Trends } from "./Trends";

export function OverviewPage() {
  const { data, error } = inventory.value;
  return (
    <Page icon={LayoutDashboard} title="Overview">
      {standalone.value && error && !data && (
        <Notice tone="warning">
          The host's <a href="/hosts">logs and services</a> may say what is wrong.
        </Notice>
      )}
      <Loaded reading={inventory.value}>
        {({ hosts }) => (
          <>
            <HostNotices hosts={hosts} />
            {!standalone.value && <Checklist />}
            {hosts.length > 0 && <Capacity hosts={hosts} />}
            <HealthSummary />
            {hosts.length > 0 && !standalone.value && <Trends />}
            <Card title={standalone.value ? "Host" : "Hosts"} flush>
              <HostTable hosts={hosts} />
            </Card>
            {hosts.length > 0 && <DatastoreTable title="Datastores" />}
          </>
        )}
      </Loaded>
    </Page>
  );
}
