import { Bell, BellOff, History } from "lucide-preact";
import { api, readAll } from "../../api/client";
import type { Alarm } from "../../api/generated/records";
import { standalone } from "../../api/role";
import { Card } from "../../components/Card";
import { actionsColumn } from "../../components/columns";
import { Empty } from "../../components/Empty";
import { ListTable, type ListColumn } from "../../components/ListTable";
import { Loaded } from "../../components/Loaded";
import { ObjectLink } from "../../components/ObjectLink";
import { Page } from "../../components/Page";
import { useUnobservedSince } from "../../components/staleness";
import { Status } from "../../components/Status";
import { observed } from "../../state/connection";
import { alarms } from "../../state/inventory";
import { mayCall } from "../../state/permission";
import { outdatedSince, useReading } from "../../state/reading";
import { duration, moment } from "../../text/times";
import { capitalised, count, number } from "../../text/units";
import { Doctor } from "../mesh/Doctor";
import { alarmActions } from "./actions";
import { Areas, chosenArea } from "./HealthSummary";
import { fold, isOpen, TONES, type Folded } from "./state";
import "./AlarmCount.css";
import "./Alarms.css";

const MOST_CONSEQUENCES = 100;

const OBJECT: ListColumn<Alarm> = {
  title: "Object",
  width: 170,
  value: ({ target }) => target.name,
  cell: ({ target }) => <ObjectLink {...target} />,
};

const SINCE: ListColumn<Alarm> = {
  title: "Since",
  width: 120,
  look: "sentence",
  value: ({ since }) => Date.parse(since ?? ""),
  cell: ({ since }) => since && moment(since),
};

const COLUMNS: ListColumn<Folded>[] = [
  {
    title: "Severity",
    width: 120,
    value: ({ severity }) => severity,
    cell: ({ severity }) => <Status label={capitalised(severity)} tone={TONES[severity]} />,
  },
  OBJECT,
  {
    title: "What is wrong",
    look: "sentence",
    value: (alarm) => [alarm, ...alarm.consequences].map(({ message }) => message).join(" "),
    cell: (alarm) => <Account alarm={alarm} />,
  },
];

/** What only a controller keeps. */
const KEPT: ListColumn<Folded>[] = [
  SINCE,
  actionsColumn((alarm) => alarm.target.name, alarmActions),
];

const PAST: ListColumn<Alarm>[] = [
  {
    title: "Severity",
    width: 100,
    value: ({ severity }) => severity,
    cell: ({ severity }) => capitalised(severity),
  },
  OBJECT,
  {
    title: "What was wrong",
    look: "sentence",
    value: ({ message }) => message,
    cell: ({ message }) => message,
  },
  SINCE,
  {
    title: "Lasted",
    width: 120,
    cell: (alarm) => duration((Date.parse(alarm.cleared_at!) - Date.parse(alarm.since!)) / 1000),
  },
];

function Account({ alarm }: { alarm: Folded }) {
  const { acknowledged, silenced, consequences } = alarm;
  const lines = {
    Affects: alarm.affects,
    "What to do": alarm.remedy,
    Acknowledged:
      acknowledged && `By ${acknowledged.by}, ${moment(acknowledged.at)}. ${acknowledged.note}`,
    Silenced: silenced && `By ${silenced.by}, until ${moment(silenced.until!)}. ${silenced.note}`,
  };
  return (
    <div class="alarm">
      <strong>{alarm.message}</strong>
      <dl>
        {Object.entries(lines).map(
          ([label, text]) =>
            text && (
              <div key={label}>
                <dt>{label}</dt>
                <dd>{text}</dd>
              </div>
            ),
        )}
      </dl>
      {consequences.length > 0 && (
        <details>
          <summary>{count(consequences.length, "consequence")}</summary>
          <ul>
            {consequences.slice(0, MOST_CONSEQUENCES).map(({ id, target, message, remedy }) => (
              <li key={id}>
                <ObjectLink {...target} /> {message} <span class="muted">{remedy}</span>
              </li>
            ))}
            {consequences.length > MOST_CONSEQUENCES && (
              <li>And {number(consequences.length - MOST_CONSEQUENCES)} more.</li>
            )}
          </ul>
        </details>
      )}
    </div>
  );
}

function NoAlarms() {
  const title = useUnobservedSince() === null ? "No alarms" : "There were no alarms";
  return (
    <Empty icon={BellOff} title={chosenArea() ? `${title} in this area` : title}>
      What needs attention is listed here for as long as its cause lasts.
    </Empty>
  );
}

function Current() {
  const area = chosenArea();
  return (
    <Loaded reading={alarms.value}>
      {(rows) => (
        <>
          <Card flush>
            <Areas alarms={rows} />
          </Card>
          <Card flush>
            <ListTable
              label="Alarms"
              rows={fold(rows).filter(
                (alarm) => !area || [alarm, ...alarm.consequences].some((a) => a.area === area),
              )}
              columns={standalone.value ? COLUMNS : [...COLUMNS, ...KEPT]}
              keyOf={({ id }) => id}
              filter="Filter alarms"
              presorted
              empty={<NoAlarms />}
            />
          </Card>
        </>
      )}
    </Loaded>
  );
}

function Past() {
  const reading = useReading(() => readAll(api.list_past_alarms), []);
  const empty = (
    <Empty icon={History} title="No alarm has cleared yet">
      The last 1,000 are kept here.
    </Empty>
  );
  return (
    <Card flush>
      <Loaded reading={reading}>
        {(rows) => (
          <ListTable
            label="Past alarms"
            rows={rows}
            columns={PAST}
            keyOf={({ id, since }) => `${id} ${since}`}
            filter="Filter past alarms"
            presorted
            empty={empty}
          />
        )}
      </Loaded>
    </Card>
  );
}

export function AlarmsPage() {
  const panels = {
    Current: <Current />,
    ...(!standalone.value && { History: <Past /> }),
    ...(!standalone.value && mayCall("run_doctor") && { Doctor: <Doctor /> }),
  };
  return <Page icon={Bell} title="Alarms" tabs={{ href: "/alarms", panels }} />;
}

/** In the colour of the worst that is open. One that could not be read is a question mark. */
export function AlarmCount() {
  const { data, error } = alarms.value;
  if (error || (data && (!observed.value || outdatedSince(alarms.value) !== null))) {
    return <span class="alarm-count">?</span>;
  }
  const causes = fold(data ?? []);
  if (causes.length === 0) return null;
  const worst = causes.find(isOpen)?.severity ?? "";
  return <span class={`alarm-count ${worst}`}>{number(causes.length)}</span>;
}
