import { ScrollText } from "lucide-preact";
import { api } from "../../api/client";
import { Card } from "../../components/Card";
import { Empty } from "../../components/Empty";
import { Select } from "../../components/Field";
import { Refresh, Taken } from "../../components/Snapshot";
import { Table } from "../../components/Table";
import { Filter, REAL_PAUSE_MS, useSettled } from "../../components/TableTools";
import { asked, setQuery } from "../../state/location";
import { useSnapshot } from "../../state/snapshot";
import { PRIORITIES } from "../diagnostics/Logs";
import { LOG_COLUMNS } from "../diagnostics/LogTable";
import { ESTATE_COLUMN, estateAsked, EstateFilter, Gaps } from "./gaps";

const LOG_LINES = 500;

export function LogSearch() {
  const [estate_id, search] = [estateAsked(), useSettled(asked("search"), REAL_PAUSE_MS)];
  const priority = PRIORITIES.find(({ value }) => value === asked("priority"))?.value ?? "info";
  const logs = useSnapshot(
    () => api.search_fleet_logs({ estate_id, search: search || null, priority, lines: LOG_LINES }),
    [estate_id, search, priority],
  );
  return (
    <Card flush>
      <div class="toolbar log-filter">
        <Filter
          label="Search messages"
          value={asked("search")}
          onChange={(search) => setQuery({ search })}
        />
        <EstateFilter />
        <Select
          aria-label="Priority"
          choices={PRIORITIES}
          value={priority}
          onChange={(priority) => setQuery({ priority })}
        />
        <span class="muted">The newest {LOG_LINES} at most</span>
        <div class="push">
          <Refresh snapshot={logs} />
        </div>
      </div>
      <Taken snapshot={logs}>
        {({ items, gaps }) => (
          <div class="log">
            <Gaps of={gaps} />
            <Table
              label="Log entries"
              rows={items.map((entry, position) => ({ ...entry, position }))}
              columns={[
                ESTATE_COLUMN,
                { title: "Machine", width: 100, cell: ({ node }) => <bdi>{node}</bdi> },
                ...LOG_COLUMNS,
              ]}
              keyOf={({ position }) => position}
              empty={
                <Empty icon={ScrollText} title="No entries">
                  No journal that was searched has anything that matches.
                </Empty>
              }
            />
          </div>
        )}
      </Taken>
    </Card>
  );
}
