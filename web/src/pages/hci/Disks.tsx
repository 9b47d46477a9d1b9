import type { HciDisk, Smart } from "../../api/generated/records";
import { ActionButton } from "../../components/Button";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Observed } from "../../components/Status";
import { count, number } from "../../text/units";
import { memberColumn } from "../clusters/members";
import { drainDisk, refillDisk, removeDisk } from "./actions";
import { addDisks, replaceDisk } from "./adding";
import { spaceColumn } from "./Capacity";
import { DISK_STATES, SMART_STATES, type Props } from "./state";

function SmartReport(smart: Smart) {
  const { temperature_c, wear_percent, power_on_hours, media_errors } = smart;
  const readings = [
    temperature_c !== null && `${temperature_c}\u00a0°C`,
    wear_percent !== null && `${wear_percent}%\u00a0worn`,
    power_on_hours !== null && `${number(power_on_hours)}\u00a0h\u00a0on`,
    media_errors !== null && count(media_errors, "media error").replaceAll(" ", "\u00a0"),
  ];
  return (
    <>
      <Observed state={SMART_STATES[smart.health]} />
      <small class="beneath">{smart.detail}</small>
      <small class="beneath">{readings.filter(Boolean).join(" · ")}</small>
    </>
  );
}

const COLUMNS: ListColumn<HciDisk>[] = [
  { ...memberColumn(), width: 110 },
  {
    title: "Disk",
    look: "sentence",
    value: ({ serial, model, disk_id }) => `${serial} ${model} ${disk_id}`,
    cell: ({ serial, model, disk_id }) => (
      <>
        <code>{serial}</code>
        <small class="beneath truncate">{model}</small>
        <small class="beneath truncate" title={disk_id}>
          {disk_id}
        </small>
      </>
    ),
  },
  {
    title: "State",
    width: 185,
    value: ({ state }) => state,
    cell: ({ state }) => <Observed state={DISK_STATES[state]} />,
  },
  spaceColumn(195),
  {
    title: "SMART",
    width: 190,
    look: "sentence",
    value: ({ smart }) => smart.health,
    cell: ({ smart }) => <SmartReport {...smart} />,
  },
];

export function Disks({ hci }: Props) {
  const on = hci.state === "on";
  const actions: ListColumn<HciDisk> = actionsColumn(
    (disk) => disk.serial,
    (disk) => [drainDisk, refillDisk, replaceDisk, removeDisk].map((make) => make(hci, disk)),
  );
  return (
    <Card flush>
      <ListTable
        label="Pooled disks"
        filter="Filter disks"
        tools={on && <ActionButton action={addDisks(hci)} />}
        rows={hci.disks}
        columns={on ? [...COLUMNS, actions] : COLUMNS}
        keyOf={({ id }) => id}
        empty={<p class="card-body muted">The pool has no disks.</p>}
      />
    </Card>
  );
}
