import { Pencil, PowerOff, RefreshCw, Rss } from "lucide-preact";
import { useState } from "preact/hooks";
import { api } from "../../api/client";
import type { FeedRelease, ReleaseFeed as Feed } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card, Facts } from "../../components/Card";
import { openDialog } from "../../components/Dialog";
import { Empty } from "../../components/Empty";
import { TextField } from "../../components/Field";
import { FormDialog } from "../../components/Form";
import { Loaded } from "../../components/Loaded";
import { Notice } from "../../components/Notice";
import { Table, type Column } from "../../components/Table";
import { useReading } from "../../state/reading";
import { moment } from "../../text/times";
import { bytes, capitalised } from "../../text/units";

const COLUMNS: Column<FeedRelease>[] = [
  { title: "Version", width: 100, cell: ({ version }) => version },
  { title: "For", width: 110, cell: ({ role }) => capitalised(role) },
  { title: "Size", width: 100, cell: ({ size_bytes }) => bytes(size_bytes) },
  {
    title: "ISO",
    cell: ({ url }) => (
      <a href={url} title={url} target="_blank" rel="noreferrer">
        {url}
      </a>
    ),
  },
];

const edit = (url: string | null): Action => ({
  label: url ? "Change…" : "Follow a feed…",
  icon: url ? Pencil : Rss,
  operation: "set_release_feed",
  run: () => openDialog(<Follow old={url} />),
});

const CHECK: Action = {
  label: "Check now",
  icon: RefreshCw,
  operation: "check_release_feed",
  run: () => api.check_release_feed({}),
};

const OFF: Action = {
  label: "Turn off",
  icon: PowerOff,
  operation: "set_release_feed",
  run: () => api.set_release_feed({}),
};

export function ReleaseFeed() {
  const reading = useReading((stop) => api.get_release_feed({}, stop), []);
  return <Loaded reading={reading}>{(feed) => <Followed {...feed} />}</Loaded>;
}

function Followed({ url, problem, checked_at, issued_at, releases }: Feed) {
  if (url === null) {
    const follow = <ActionButton tone="primary" action={edit(null)} />;
    return (
      <Card flush>
        <Empty icon={Rss} title="The release feed is off" action={follow}>
          A feed is a signed file that lists releases. Fetching it sends nothing about this estate.
        </Empty>
      </Card>
    );
  }
  const buttons = [OFF, edit(url), CHECK].map((action) => (
    <ActionButton key={action.label} small action={action} />
  ));
  return (
    <div class="stack">
      {problem && (
        <Notice tone="warning" title="The last check failed">
          {problem}
        </Notice>
      )}
      <Card title="Release feed" aside={buttons}>
        <Facts
          facts={{
            Address: url,
            Issued: issued_at && moment(issued_at),
            Checked: checked_at && moment(checked_at),
          }}
        />
      </Card>
      <Card title="Newer releases" flush>
        <Table
          label="Newer releases"
          rows={releases}
          columns={COLUMNS}
          keyOf={({ url }) => url}
          empty={
            <p class="card-body muted">
              {issued_at ? "The feed lists no newer release." : "The feed has not been read."}
            </p>
          }
        />
      </Card>
    </div>
  );
}

function Follow({ old }: { old: string | null }) {
  const [url, setUrl] = useState(old ?? "");
  return (
    <FormDialog
      title="Follow a release feed"
      verb="Follow"
      operation="set_release_feed"
      onSubmit={() => api.set_release_feed({ url: url.trim() })}
    >
      <TextField
        name="url"
        label="Address"
        hint="It is fetched now and once a day, and must be signed by the release key."
        value={url}
        onChange={setUrl}
      />
    </FormDialog>
  );
}
