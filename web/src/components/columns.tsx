import type { Action } from "./action";
import type { ListColumn } from "./ListTable";
import { Menu } from "./Menu";
import type { Column } from "./Table";

export function textColumn<Row>(
  title: string,
  value: (row: Row) => string,
  width?: number,
): ListColumn<Row> {
  return { title, value, width, look: "sentence", cell: (row) => <bdi>{value(row)}</bdi> };
}

/** A menu at the end of each row. */
export function actionsColumn<Row>(
  nameOf: (row: Row) => string,
  actionsOf: (row: Row) => Action[],
): Column<Row, never> {
  return {
    title: "Actions",
    width: 52,
    look: "actions",
    cell: (row) => (
      <Menu look="dots" label={`Actions for ${nameOf(row)}`} actions={() => actionsOf(row)} />
    ),
  };
}
