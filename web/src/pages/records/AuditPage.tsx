import { Download, Maximize2, ScrollText, ShieldCheck } from "lucide-preact";
import { api, urlOf } from "../../api/client";
import type { AuditEntry } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton, Button } from "../../components/Button";
import { Card, Facts, Verbatim } from "../../components/Card";
import { closeDialog, Dialog, openDialog } from "../../components/Dialog";
import { Empty } from "../../components/Empty";
import { Loaded } from "../../components/Loaded";
import { Menu } from "../../components/Menu";
import { Page } from "../../components/Page";
import { Badge, type Tone } from "../../components/Status";
import { Table, type Column } from "../../components/Table";
import {
  NoMatch,
  PAGE_ROWS,
  Pager,
  REAL_PAUSE_MS,
  useOffset,
  useSettled,
} from "../../components/TableTools";
import { navigate, query } from "../../state/location";
import { useReading } from "../../state/reading";
import { download } from "../../state/saving";
import { moment } from "../../text/times";
import { capitalised } from "../../text/units";
import { AuditFilters, clearFilters, filtersOf } from "./AuditFilters";
import { AuditVerification } from "./AuditVerification";

const TONES: Record<AuditEntry["outcome"], Tone> = {
  requested: "neutral",
  accepted: "busy",
  succeeded: "good",
  failed: "bad",
  cancelled: "neutral",
  refused: "warning",
};

const COLUMNS: Column<AuditEntry>[] = [
  {
    title: "When",
    width: 120,
    look: "sentence",
    cell: ({ at }) => <time dateTime={at}>{moment(at)}</time>,
  },
  { title: "Who", width: 90, cell: ({ actor }) => <bdi title={actor}>{actor}</bdi> },
  { title: "From", width: 110, cell: ({ source }) => <span title={source}>{source}</span> },
  { title: "Action", width: 150, cell: ({ action }) => <code title={action}>{action}</code> },
  {
    title: "Outcome",
    width: 120,
    cell: ({ outcome }) => <Badge tone={TONES[outcome]}>{capitalised(outcome)}</Badge>,
  },
  { title: "Detail", cell: ({ detail }) => <span class="muted">{detail}</span> },
  {
    title: "Actions",
    width: 52,
    look: "actions",
    cell: (entry) => (
      <Button
        tone="quiet"
        small
        icon={Maximize2}
        label={`Show entry ${entry.sequence} in full`}
        onClick={() => openDialog(<Entry entry={entry} />)}
      />
    ),
  },
];

/** A request's detail is its fields as JSON; an outcome's is a sentence. */
function laidOut(detail: string): string {
  try {
    return JSON.stringify(JSON.parse(detail), null, 2);
  } catch {
    return detail;
  }
}

function Entry({ entry }: { entry: AuditEntry }) {
  function showRequest() {
    closeDialog();
    navigate(`/audit?request_id=${entry.request_id}`);
  }
  return (
    <Dialog
      title={`Audit entry ${entry.sequence}`}
      wide
      buttons={
        <>
          <Button onClick={showRequest}>Show the whole request</Button>
          <Button onClick={closeDialog}>Close</Button>
        </>
      }
    >
      <Facts
        facts={{
          When: new Date(entry.at).toISOString(),
          Who: `${entry.actor}, from ${entry.source}`,
          Action: <code>{entry.action}</code>,
          Outcome: capitalised(entry.outcome),
          Request: <code>{entry.request_id}</code>,
          Hash: <code>{entry.hash}</code>,
        }}
      />
      {entry.detail && <Verbatim label="Detail">{laidOut(entry.detail)}</Verbatim>}
    </Dialog>
  );
}

export function AuditPage() {
  const search = useSettled(query.value.toString(), REAL_PAUSE_MS);
  const filters = filtersOf(search);
  const [offset, setOffset] = useOffset(search);
  const reading = useReading(
    () => api.list_audit({ ...filtersOf(search), offset, limit: PAGE_ROWS }),
    [search, offset],
  );
  const exports = (["csv", "json"] as const).map((format): Action => ({
    label: `Matching entries as ${format.toUpperCase()}`,
    icon: Download,
    operation: "export_audit",
    run: () => download(urlOf("export_audit", { ...filtersOf(query.value.toString()), format })),
  }));
  const verify: Action = {
    label: "Verify…",
    icon: ShieldCheck,
    operation: "verify_audit",
    run: () => openDialog(<AuditVerification />),
  };
  const actions = (
    <>
      <ActionButton action={verify} />
      <Menu label="Export" icon={Download} actions={exports} />
    </>
  );
  const empty = Object.keys(filters).length ? (
    <NoMatch onClear={clearFilters} />
  ) : (
    <Empty icon={ScrollText} title="Nothing recorded">
      Entries appear as changes are made.
    </Empty>
  );
  return (
    <Page icon={ScrollText} title="Audit record" actions={actions}>
      <p class="muted">Each change is recorded before it acts, and again with its outcome.</p>
      <Card flush>
        <AuditFilters />
        <Loaded reading={reading}>
          {({ items, total }) => (
            <>
              <Table
                label="Audit record"
                rows={items}
                columns={COLUMNS}
                keyOf={({ sequence }) => sequence}
                empty={empty}
              />
              <Pager offset={offset} total={total} onOffset={setOffset} />
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
