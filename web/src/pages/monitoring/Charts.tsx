import { ChartLine } from "lucide-preact";
import { api } from "../../api/client";
import type { Sample, Samples } from "../../api/generated/records";
import { Card } from "../../components/Card";
import { Chart } from "../../components/Chart";
import { Empty } from "../../components/Empty";
import { choicesOf, Select } from "../../components/Field";
import { Loaded } from "../../components/Loaded";
import { query, setQuery } from "../../state/location";
import { useReading } from "../../state/reading";
import { duration } from "../../text/times";
import { bytes, mib, number } from "../../text/units";

const SPANS = choicesOf({ hour: "Last hour", day: "Last day" });
/** So that an idle machine's chatter does not fill the chart. */
const RATES = { top: 16 * 1024, format: (rate: number) => `${bytes(rate)}/s` };

interface Props {
  kind: "vm" | "host";
  machine: { id: string; stale: boolean };
  memoryMib: number;
  /** Only CPU and memory, and only the last hour. */
  brief?: boolean;
}

export function Charts(props: Props) {
  if (!props.machine.stale) return <Measured {...props} />;
  return props.brief ? null : (
    <Card flush>
      <Empty icon={ChartLine} title="There are no charts to show">
        The host keeps the measurements, and it is not reporting.
      </Empty>
    </Card>
  );
}

function Measured({ kind, machine: { id }, memoryMib, brief }: Props) {
  const span = !brief && query.value.get("span") === "day" ? "day" : "hour";
  const reading = useReading(
    (stop) => api[`get_${kind}_samples`]({ id, span }, stop),
    [kind, id, span],
  );
  const note = ({ samples, interval_s }: Samples) =>
    samples.length > 0
      ? `Each point is the average of ${duration(interval_s)}. A gap is a time that was not measured.`
      : `Nothing was measured in this time. The first point comes up to ${duration(interval_s)} after a start.`;
  return (
    <>
      {!brief && (
        <div class="row">
          <Select
            aria-label="Period"
            choices={SPANS}
            value={span}
            onChange={(to) => setQuery({ span: to === "day" ? to : "" })}
          />
          <span class="muted">{reading.data && note(reading.data)}</span>
        </div>
      )}
      <Loaded reading={reading}>
        {({ samples, now, span_s, interval_s }) => {
          const time = { points: samples, end: now, span: span_s, interval: interval_s };
          return (
            <>
              <div class="columns">
                <Chart<Sample>
                  {...time}
                  title="CPU load"
                  series={[{ label: "In use", value: (each) => Math.min(100, each.cpu_percent) }]}
                  top={100}
                  format={(percent) => `${number(percent)}%`}
                />
                <Chart<Sample>
                  {...time}
                  title="Memory in use"
                  series={[
                    {
                      label: kind === "vm" ? "Taken from its host" : "In use",
                      value: (each) => each.memory_mib,
                    },
                  ]}
                  top={memoryMib}
                  format={mib}
                />
              </div>
              {!brief && (
                <div class="columns">
                  <Chart<Sample>
                    {...time}
                    {...RATES}
                    title="Disk traffic"
                    series={[
                      { label: "Read", value: (each) => each.disk_read },
                      { label: "Written", value: (each) => each.disk_write },
                    ]}
                  />
                  <Chart<Sample>
                    {...time}
                    {...RATES}
                    title="Network traffic"
                    series={[
                      { label: "In", value: (each) => each.network_in },
                      { label: "Out", value: (each) => each.network_out },
                    ]}
                  />
                </div>
              )}
            </>
          );
        }}
      </Loaded>
    </>
  );
}
