import { Mail, Pencil, Plus, ScrollText, Send, Webhook } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { Channel } from "../../api/generated/records";
import type { Action } from "../../components/action";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { openDialog } from "../../components/Dialog";
import { Empty } from "../../components/Empty";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { Menu } from "../../components/Menu";
import { removal } from "../../components/removal";
import { Badge } from "../../components/Status";
import { useReading } from "../../state/reading";
import { reportSuccess } from "../../state/toasts";
import { moment } from "../../text/times";
import { count, number } from "../../text/units";
import { ChannelDialog } from "./ChannelDialog";

const add = (kind: Channel["kind"], label: string, icon: Action["icon"]): Action => ({
  label,
  icon,
  operation: "create_channel",
  run: () => openDialog(<ChannelDialog kind={kind} />),
});

const ADD = [
  add("email", "E-mail…", Mail),
  add("webhook", "Webhook…", Webhook),
  add("syslog", "Remote syslog…", ScrollText),
];

const test = ({ id, name }: Channel): Action => ({
  label: "Test",
  icon: Send,
  operation: "test_channel",
  run: () => api.test_channel({ id }).then(() => reportSuccess(`${name} took the test`)),
});

const others = (channel: Channel): Action[] => [
  {
    label: "Edit…",
    icon: Pencil,
    operation: "edit_channel",
    run: () => openDialog(<ChannelDialog kind={channel.kind} old={channel} />),
  },
  removal(
    "Remove",
    "channel",
    "delete_channel",
    () => api.delete_channel({ id: channel.id }),
    <>
      Nothing more is sent to <strong>{channel.name}</strong>.{" "}
      {channel.waiting > 0 && `That drops ${count(channel.waiting, "waiting notification")}.`}
    </>,
  ),
];

function sends({ enabled, kind, critical_only }: Channel): string {
  if (!enabled) return "Nothing: it is off";
  if (kind === "syslog") return "Logs and audit";
  return critical_only ? "Critical alarms" : "All alarms";
}

function LastDelivery({ tried_at, error, failures, waiting, dropped }: Channel) {
  if (!tried_at) return <span class="muted">None yet</span>;
  return (
    <>
      <Badge tone={failures ? "bad" : error ? "warning" : "good"}>
        {failures ? "Failed" : error ? "Partly delivered" : "Delivered"}
      </Badge>{" "}
      <span class="muted">{moment(tried_at)}</span>
      <p>
        {error} {waiting > 0 && `${number(waiting)} in the outbox.`}{" "}
        {dropped > 0 && `${number(dropped)} did not fit in the outbox, and were dropped.`}
      </p>
    </>
  );
}

const COLUMNS: ListColumn<Channel>[] = [
  {
    title: "Name",
    width: 130,
    value: ({ name }) => name,
    cell: ({ name }) => <bdi title={name}>{name}</bdi>,
  },
  {
    title: "Receiver",
    look: "sentence",
    cell: ({ url, recipients }) => (
      <>
        {url.split("?")[0]}
        <p class="muted">{recipients.join(", ")}</p>
      </>
    ),
  },
  { title: "Sends", width: 130, cell: sends },
  { title: "Last delivery", look: "sentence", cell: (channel) => <LastDelivery {...channel} /> },
  {
    title: "Actions",
    width: 130,
    look: "actions",
    cell: (channel) => (
      <>
        <ActionButton small action={test(channel)} />{" "}
        <Menu look="dots" label={`Actions for ${channel.name}`} actions={others(channel)} />
      </>
    ),
  },
];

export function NotificationSettings() {
  const reading = useReading(() => readAll(api.list_channels), []);
  const empty = (
    <Empty icon={Send} title="Nobody is notified">
      Add a channel to have alarms sent by e-mail or to a webhook, and logs to a syslog server.
    </Empty>
  );
  return (
    <Card title="Channels" flush aside={<Menu small label="Add" icon={Plus} actions={ADD} />}>
      <Loaded reading={reading}>
        {(rows) => (
          <ListTable
            label="Channels"
            rows={rows}
            columns={COLUMNS}
            keyOf={({ id }) => id}
            empty={empty}
          />
        )}
      </Loaded>
    </Card>
  );
}
