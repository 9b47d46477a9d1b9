import type { LucideIcon } from "lucide-preact";
import type { Action } from "./action";
import { ActionButton } from "./Button";
import { Card } from "./Card";
import { actionsColumn } from "./columns";
import { Empty } from "./Empty";
import { ListTable, type ListColumn } from "./ListTable";
import { Loaded } from "./Loaded";
import type { Reading } from "../state/reading";

interface Props<Row> {
  title: string;
  reading: Reading<Row[]>;
  columns: ListColumn<Row>[];
  create?: Action;
  nameOf: (row: Row) => string;
  actionsOf: (row: Row) => Action[];
  icon: LucideIcon;
  /** What to do while there are none. */
  advice?: string;
}

/** A card that lists objects, each with its menu. */
export function Listing<Row extends { id: string }>({ title, create, ...props }: Props<Row>) {
  const actions = actionsColumn(props.nameOf, props.actionsOf);
  const plural = title.toLowerCase();
  return (
    <Card title={title} flush aside={create && <ActionButton small action={create} />}>
      <Loaded reading={props.reading}>
        {(rows) => (
          <ListTable
            label={title}
            filter={`Filter ${plural}`}
            rows={rows}
            columns={[...props.columns, actions]}
            keyOf={({ id }) => id}
            presorted
            empty={
              <Empty icon={props.icon} title={`No ${plural}`}>
                {props.advice}
              </Empty>
            }
          />
        )}
      </Loaded>
    </Card>
  );
}
