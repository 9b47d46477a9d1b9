import { Globe } from "lucide-preact";
import { api } from "../../api/client";
import type { Estate, Node } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { textColumn } from "../../components/columns";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { Page } from "../../components/Page";
import { mayCall } from "../../state/permission";
import { useReading } from "../../state/reading";
import { capitalised } from "../../text/units";
import { Verdict } from "../fleet/Verdict";
import { actionsOf } from "./actions";
import { CONSENTS, KINDS } from "./consent";
import { EstateNotices, Standing } from "./Standing";

const NODES: ListColumn<Node>[] = [
  textColumn("Name", ({ name }) => name, 180),
  textColumn("Kind", ({ kind }) => capitalised(kind), 110),
  textColumn("Address", ({ address }) => address, 180),
  {
    title: "Fingerprint",
    cell: ({ fingerprint }) => <code title={fingerprint}>{fingerprint}</code>,
  },
];

function consentOf({ name, ours, theirs }: Estate, kind: (typeof KINDS)[number]) {
  if (ours[kind]) return theirs[kind] ? "On" : `Off: waits for ${name}`;
  return theirs[kind] ? "Off: waits for this estate" : "Off";
}

export function EstatePage({ id }: { id: string }) {
  const reading = useReading(() => api.get_estate({ id }), [id]);
  return (
    <Loaded reading={reading}>
      {(estate) => (
        <Page
          icon={Globe}
          title={estate.name}
          above={[{ label: "Estates", href: "/estates" }]}
          status={<Standing estate={estate} />}
          actions={actionsOf(estate).map((each) => (
            <ActionButton key={each.label} action={each} />
          ))}
          notices={<EstateNotices estate={estate} />}
        >
          <div class="columns">
            <Card title="Consents">
              <Facts
                facts={Object.fromEntries(
                  KINDS.map((kind) => [CONSENTS[kind].label, consentOf(estate, kind)]),
                )}
              />
            </Card>
            <Card title="Contact">
              <Facts
                facts={{
                  "We call it at": estate.address,
                  "It calls us at": estate.calls_us_at,
                  ID: <code>{estate.id}</code>,
                }}
              />
            </Card>
          </div>
          {estate.agreed.replicas && mayCall("get_verdict") && <Verdict id={id} />}
          <Card title="Nodes" flush>
            <ListTable
              label="Nodes"
              rows={estate.nodes}
              columns={NODES}
              keyOf={({ id }) => id}
              empty={null}
              presorted
            />
          </Card>
        </Page>
      )}
    </Loaded>
  );
}
